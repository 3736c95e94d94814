<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="s" tests="8" failures="0" errors="0" skipped="0" time="6.618">
  <testsuite name="s.desk.count" tests="8" failures="0" errors="0" skipped="0" time="6.618">
    <testcase name="toolchain=plain hundreds=1 ranks=1 threads=1 gpus=0 nodes=1" time="0.404" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=1 ranks=1 threads=1 gpus=0 nodes=1 under sampled" time="0.400" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=2 ranks=1 threads=1 gpus=0 nodes=1" time="0.917" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=2 ranks=1 threads=1 gpus=0 nodes=1 under sampled" time="0.552" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=3 ranks=1 threads=1 gpus=0 nodes=1" time="1.249" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=3 ranks=1 threads=1 gpus=0 nodes=1 under sampled" time="0.705" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=4 ranks=1 threads=1 gpus=0 nodes=1" time="1.543" classname="s.desk.count" />
    <testcase name="toolchain=plain hundreds=4 ranks=1 threads=1 gpus=0 nodes=1 under sampled" time="0.848" classname="s.desk.count" />
  </testsuite>
</testsuites>
