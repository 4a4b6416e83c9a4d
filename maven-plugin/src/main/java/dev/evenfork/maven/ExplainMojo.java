package dev.evenfork.maven;

import org.apache.maven.plugins.annotations.Execute;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;

/** Shows what the class given by {@code -Dtest} depends on, and what depends on it. */
@Mojo(name = "explain", aggregator = true, threadSafe = true)
@Execute(phase = LifecyclePhase.TEST)
public final class ExplainMojo extends InquiryMojo {}
