package dev.evenfork.maven;

import org.apache.maven.project.MavenProject;

/** What a Surefire or Failsafe execution is called, for people and in history. */
final class SuiteName {
  private final MavenProject project;
  private final String goal;
  private final String id;

  SuiteName(MavenProject project, String goal, String executionId) {
    this.project = project;
    this.goal = goal;
    id = executionId;
  }

  /** Other tags make another suite, whose classes take other times. */
  String key(String groups, String excludedGroups) {
    String ownId = id.startsWith("default") ? "" : id;
    return String.join(
            " ", project.getGroupId(), project.getArtifactId(), goal, ownId, groups, excludedGroups)
        .trim();
  }

  @Override
  public String toString() {
    boolean isUsual = id.equals("default") || id.startsWith("default-");
    return project.getArtifactId()
        + (isUsual && goal.equals("test") ? "" : " (" + (isUsual ? goal : id) + ")");
  }
}
