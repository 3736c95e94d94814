<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="old" tests="2" failures="0" errors="0" skipped="0" time="0.000">
  <testsuite name="old.desk.count" tests="2" failures="0" errors="0" skipped="0" time="0.000">
    <testcase name="toolchain=system hundreds=1 ranks=1 threads=1 gpus=0 nodes=1" time="0.000" classname="old.desk.count" />
    <testcase name="toolchain=system hundreds=2 ranks=1 threads=1 gpus=0 nodes=1" time="0.000" classname="old.desk.count" />
  </testsuite>
</testsuites>
