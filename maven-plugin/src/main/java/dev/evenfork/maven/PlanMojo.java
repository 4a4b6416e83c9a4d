package dev.evenfork.maven;

import org.apache.maven.plugins.annotations.Execute;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;

/** Writes the plan by which shards divide the classes. */
@Mojo(name = "plan", aggregator = true, threadSafe = true)
@Execute(phase = LifecyclePhase.TEST)
public final class PlanMojo extends InquiryMojo {}
