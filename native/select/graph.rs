//! The class graph, for selecting without an agent. Each class gets one digest of all that it can reach.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::contents::{Contents, combine};
use super::links::Sight;

pub struct Graph {
    graph: DiGraph<(), ()>,
    /// Each comes after all that it can reach.
    cycles: Vec<Vec<NodeIndex>>,
    /// By node. The entries of the class path are followed by the three below.
    digests: Vec<u64>,
}

/// Nodes for what is not an entry.
#[derive(Clone, Copy)]
enum Extra {
    AllClasses,
    AllClassFiles,
    /// What libraries load, because resources or a module's descriptor name it.
    Registered,
}

impl Graph {
    pub fn of(contents: &Contents) -> Self {
        let count = contents.entries.len();
        let extra = |node: Extra| NodeIndex::new(count + node as usize);
        let mut graph = DiGraph::with_capacity(count + 3, contents.entries.iter().map(|e| e.links.targets.len()).sum());
        for _ in 0..count + 3 {
            graph.add_node(());
        }
        for (id, entry) in contents.entries.iter().enumerate() {
            let is_class = contents.is_class(id) && contents.names[id] != "module-info.class";
            let named = entry.links.targets.iter().map(|&(target, _)| NodeIndex::new(target as usize));
            let seen = match entry.links.sight {
                Sight::Named => None,
                Sight::AllClasses => Some(extra(Extra::AllClasses)),
                Sight::AllClassFiles => Some(extra(Extra::AllClassFiles)),
            };
            let package = contents.names[id].rsplit_once('/').filter(|_| is_class);
            let package = package.and_then(|(package, _)| contents.find(&format!("{package}/package-info.class")));
            let source = if is_class { NodeIndex::new(id) } else { extra(Extra::Registered) };
            for target in named.chain(seen).chain(package.map(NodeIndex::new)) {
                graph.add_edge(source, target, ());
            }
        }
        let classes = || (0..count).filter(|&id| contents.is_class(id));
        let mut digests: Vec<u64> = contents.entries.iter().map(|entry| entry.digest).collect();
        digests.push(contents.digest_of(classes(), |entry| entry.digest));
        digests.push(contents.digest_of(classes(), |entry| entry.raw));
        digests.push(0);
        let cycles = kosaraju_scc(&graph);
        for cycle in &cycles {
            // The members still have their own digests, and all others that of their reach.
            let reached = cycle.iter().flat_map(|&node| graph.neighbors(node).chain([node]));
            let mut parts: Vec<u64> = reached.map(|node| digests[node.index()]).collect();
            parts.sort_unstable();
            parts.dedup();
            let digest = combine(parts);
            cycle.iter().for_each(|node| digests[node.index()] = digest);
        }
        Self { graph, cycles, digests }
    }

    fn extra(&self, node: Extra) -> usize {
        self.digests.len() - 3 + node as usize
    }

    pub fn reach(&self, entry: usize) -> u64 {
        combine([self.digests[entry], self.digests[self.extra(Extra::Registered)]])
    }

    /// For each entry, one that it can reach among those that have changed.
    pub fn witnesses(&self, has_changed: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let count = self.extra(Extra::AllClasses);
        let mut witnesses: Vec<Option<usize>> = (0..count).map(|id| has_changed(id).then_some(id)).collect();
        let any = witnesses.iter().copied().flatten().next();
        witnesses.extend([any, any, None]);
        for cycle in &self.cycles {
            let mut reached = cycle.iter().flat_map(|&node| self.graph.neighbors(node).chain([node]));
            let found = reached.find_map(|node| witnesses[node.index()]);
            cycle.iter().for_each(|node| witnesses[node.index()] = witnesses[node.index()].or(found));
        }
        let registered = witnesses[self.extra(Extra::Registered)];
        witnesses.into_iter().take(count).map(|found| found.or(registered)).collect()
    }
}
