<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="CartTest" time="0.892" tests="3" errors="0" skipped="1" failures="1">
  <testcase name="bad" classname="CartTest" time="0.307">
    <failure message="no" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: no
]]></failure>
  </testcase>
  <testcase name="good" classname="CartTest" time="0.002"/>
  <testcase name="later" classname="CartTest" time="0.0">
    <skipped message="void CartTest.later() is @Disabled"/>
  </testcase>
</testsuite>
