package dev.evenfork.maven;

import org.apache.maven.plugins.annotations.Execute;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;

/** Finds out why the class given by {@code -Dtest} fails. */
@Mojo(name = "diagnose", aggregator = true, threadSafe = true)
@Execute(phase = LifecyclePhase.TEST)
public final class DiagnoseMojo extends InquiryMojo {}
