<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="s" tests="7" failures="0" errors="0" skipped="2" time="3.537">
  <testsuite name="s.desk.count" tests="7" failures="0" errors="0" skipped="2" time="3.537">
    <testcase name="toolchain=plain opt=-O1 millions=200 ranks=1 threads=1 gpus=0 nodes=1" time="0.588" classname="s.desk.count" />
    <testcase name="toolchain=plain opt=-O1 millions=200 ranks=1 threads=1 gpus=0 nodes=1 under flat" time="0.293" classname="s.desk.count" />
    <testcase name="toolchain=plain opt=-O1 millions=300 ranks=1 threads=1 gpus=0 nodes=1" time="0.794" classname="s.desk.count" />
    <testcase name="toolchain=plain opt=-O1 millions=300 ranks=1 threads=1 gpus=0 nodes=1 under flat" time="0.429" classname="s.desk.count" />
    <testcase name="toolchain=plain opt=-O1 millions=300 ranks=1 threads=1 gpus=0 nodes=1 reaches counted 300 million" classname="s.desk.count" />
    <testcase name="toolchain=plain opt=-O1 millions=400 ranks=1 threads=1 gpus=0 nodes=1" time="1.020" classname="s.desk.count">
      <skipped message="wrong, as expected: counted is 400, not below 350" />
    </testcase>
    <testcase name="toolchain=plain opt=-O1 millions=400 ranks=1 threads=1 gpus=0 nodes=1 under flat" time="0.413" classname="s.desk.count">
      <skipped message="wrong, as expected: counted is 400, not below 350" />
    </testcase>
  </testsuite>
</testsuites>
