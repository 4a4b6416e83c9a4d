<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evenfork</groupId>
    <artifactId>evenfork</artifactId>
    <version>${revision}</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>dev.evenfork.gradle.plugin</artifactId>
  <name>Evenfork Gradle marker</name>
  <description>Lets Gradle find the plugin by its id</description>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>dev.evenfork</groupId>
      <artifactId>evenfork-gradle-plugin</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
