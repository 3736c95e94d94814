<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="s" tests="6" failures="0" errors="0" skipped="0" time="1.835">
  <testsuite name="s.desk.count" tests="6" failures="0" errors="0" skipped="0" time="1.835">
    <testcase name="toolchain=plain hundreds=2 millions=200 ranks=1 threads=1 gpus=0 nodes=1" time="0.255" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=2 millions=200 ranks=1 threads=1 gpus=0 nodes=1 under flat" time="0.171" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=3 millions=300 ranks=1 threads=1 gpus=0 nodes=1" time="0.375" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=3 millions=300 ranks=1 threads=1 gpus=0 nodes=1 under flat" time="0.244" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=4 millions=400 ranks=1 threads=1 gpus=0 nodes=1" time="0.492" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=4 millions=400 ranks=1 threads=1 gpus=0 nodes=1 under flat" time="0.298" classname="s.desk.count" />
  </testsuite>
</testsuites>
