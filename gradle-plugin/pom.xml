<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evenfork</groupId>
    <artifactId>evenfork</artifactId>
    <version>${revision}</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>evenfork-gradle-plugin</artifactId>
  <name>Evenfork for Gradle</name>
  <description>Balanced forks for Gradle's test tasks</description>

  <dependencies>
    <dependency>
      <groupId>dev.evenfork</groupId>
      <artifactId>evenfork-host</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.gradleplugins</groupId>
      <artifactId>gradle-api</artifactId>
      <version>8.11.1</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
