//! Puts each lever into words: what was found, and the change whose saving was simulated.

use super::Console;
use super::console::{count, duration};
use super::json::{self, Seconds};
use crate::classes::ClassId;
use crate::footprint::Secrets;
use crate::forecast::{Advice, Lever};
use crate::plan::Limit;
use crate::suite::Tool;

impl Console<'_> {
    pub fn advice(&self, advice: &Advice) -> json::Advice {
        let name = |class: &ClassId| self.classes[*class].name.as_str();
        let time = |seconds: &f64| duration(*seconds);
        let (finding, remedy): (String, &str) = match &advice.lever {
            Lever::Split { class, method: Some(method), seconds } => (
                format!("{}#{method} takes {} in one piece", name(class), time(seconds)),
                "Split the method into four tests that can run in different forks.",
            ),
            Lever::Split { class, method: None, seconds } => (
                format!("{} takes {} in one fork", name(class), time(seconds)),
                "Split it into four classes that share no state.",
            ),
            Lever::Ungroup { first, classes, seconds } => (
                format!("{classes} classes, from {} on, take {} in one JVM", name(first), time(seconds)),
                "Remove the state or the rule that keeps them together, or list the state as benign.",
            ),
            Lever::Unlock { lock, seconds } => (
                format!("The lock \"{lock}\" is held for {}", time(seconds)),
                "Give each class its own copy of the resource, and lift the lock.",
            ),
            Lever::Accompany { class, seconds } => (
                format!("{} runs alone for {}", name(class), time(seconds)),
                "Make it pass beside other tests, and lift its @Isolated or its rule.",
            ),
            Lever::Wake { class, seconds } => (
                format!("{} sleeps or waits for {}", name(class), time(seconds)),
                "Wait for the event itself, or give the code a clock that the test can move.",
            ),
            Lever::WakeAll { classes, seconds } => (
                format!("{classes} classes sleep or wait for {} in all", time(seconds)),
                "Remove the waits from all of them.",
            ),
            Lever::Halve { class, seconds } => (
                format!("{} computes for {}", name(class), time(seconds)),
                "Halve its work, with smaller inputs or fewer repeats.",
            ),
            Lever::StartOnce { class, starts, seconds } => (
                format!("The context or container of {} starts {starts} times, for {}", name(class), time(seconds)),
                "Start it once, by keeping its classes in one JVM.",
            ),
            Lever::ShareContext { contexts, seconds } => (
                format!("{contexts} different application contexts start, for {}", time(seconds)),
                "Give their classes the same profiles, properties and mock beans, so that they share one.",
            ),
            Lever::MoreForks { limit, forks } => {
                let reason = limit.as_ref().map_or("the key `forks` fixes their number".into(), |it| self.limit(it));
                (format!("It could use {}, but {reason}", count(*forks, "fork")), self.lifting(limit.as_ref()))
            }
            Lever::ReuseJvms { jvms } => (
                format!("It starts {}", count(*jvms, "JVM")),
                match self.suite.tool {
                    Tool::Maven => "If the classes can share a JVM, remove reuseForks=false.",
                    Tool::Gradle => "If the classes can share a JVM, remove forkEvery.",
                },
            ),
            Lever::Steady { first, classes } => (
                match classes {
                    1 => format!("{} failed, and passed when confirmed", name(first)),
                    _ => format!("{} and {} more failed, and passed when confirmed", name(first), classes - 1),
                },
                "Mend the cause, which the goal diagnose can find, so that nothing runs twice.",
            ),
        };
        let finding = Secrets::of(self.suite).masked(&finding);
        json::Advice { saves: Seconds(advice.saves), finding, remedy: remedy.into() }
    }

    pub(super) fn lifting(&self, limit: Option<&Limit>) -> &'static str {
        match (limit, self.suite.tool) {
            (Some(Limit::WrittenForkCount), Tool::Maven) => "Remove forkCount, unless it sizes something.",
            (Some(Limit::WrittenForkCount), Tool::Gradle) => "Remove maxParallelForks, unless it sizes something.",
            _ => "If its tests can run side by side, set forks = \"auto\".",
        }
    }
}
