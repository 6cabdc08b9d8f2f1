//! Older snapshots of the same cluster: their IDs date indexes, and their catalogs are observations.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{criteria::Criteria, facts::Facts};
use crate::{
    analysis::clock::{Point, Witness},
    archive::{directory, meta::Meta, source::Source},
    consul::{
        entry::walk_views,
        name_table::{Column, Id},
        state::{
            catalog::{Catalog, Instance, Node},
            load::Load,
        },
    },
    error::{Error, Result},
    inventory::Sighting,
    scan::pass::{Pass, Scanned},
    units::some_of,
};

/// How deep a backup folder is searched: enough for `year/month/day`.
const MAX_DEPTH: u32 = 4;

/// Counted from the newest snapshot backwards.
#[derive(Clone, Copy, Default)]
pub(super) struct Streak {
    pub dead: u32,
    has_ended: bool,
}

impl Streak {
    fn observe(&mut self, is_dead: bool) {
        self.has_ended |= !is_dead;
        self.dead += u32::from(!self.has_ended);
    }
}

pub(super) struct History {
    pub points: Vec<Point>,
    pub nodes: Column<Node, Streak>,
    pub instances: Column<Instance, Streak>,
}

/// Adds the files and snapshot directories at or below `path`.
fn find(path: &Path, depth: u32, found: &mut Vec<PathBuf>) -> Result<()> {
    if directory::holds_state(path) || !fs::metadata(path).map_err(Error::on("open", path))?.is_dir() {
        found.push(path.into());
    } else if depth < MAX_DEPTH {
        let folder = directory::snapshots_below(path);
        for entry in directory::list(&folder)?.into_iter().filter(|entry| entry.is_dir() || entry.is_file()) {
            find(&entry, depth + 1, found)?;
        }
    }
    Ok(())
}

/// An older snapshot's catalog, and its CA's cluster ID.
fn read_catalog(path: &Path) -> Result<(Catalog, Vec<u8>)> {
    let criteria = Criteria::default();
    let (mut catalog, mut facts) = (Catalog::default(), Facts::new(&criteria));
    let scanned = walk_views(Pass::open_consul(&Source::open(path)?)?, |entry| {
        if catalog.visit(entry).is_none() {
            facts.visit(entry, &Load::default(), None, &mut catalog);
        }
    })?;
    scanned.require_intact().map(|()| (catalog, facts.cluster_id))
}

/// Whether two states share their CA or, failing that, a node.
fn is_same_cluster((ours, our_id): (&Catalog, &[u8]), (theirs, their_id): (&Catalog, &[u8])) -> bool {
    let uuids = |catalog: &Catalog| {
        catalog.nodes.iter().filter_map(|(_, node)| node.uuid).collect::<BTreeSet<u128>>()
    };
    match (uuids(ours), uuids(theirs)) {
        _ if !our_id.is_empty() && !their_id.is_empty() => our_id == their_id,
        (ours, theirs) if !ours.is_empty() && !theirs.is_empty() => !ours.is_disjoint(&theirs),
        _ => ours.nodes.iter().any(|(id, _)| same_node(ours, id, theirs).is_some()),
    }
}

fn same_node(ours: &Catalog, id: Id<Node>, theirs: &Catalog) -> Option<Id<Node>> {
    let scope = theirs.scopes.find(ours.scopes.get(ours.nodes.within(id)))?;
    theirs.nodes.find(scope, ours.nodes.name(id)).filter(|&found| theirs.nodes[found].present)
}

impl History {
    pub fn read(
        source: &Source,
        scanned: &Scanned,
        catalog: &Catalog,
        facts: &Facts<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut paths = source.siblings.clone();
        facts.criteria.history.iter().try_for_each(|path| find(path, 0, &mut paths))?;
        let mut unused: Vec<String> = Vec::new();
        let mut pass_over = |path: &Path, why: &str| unused.push(format!("{} ({why})", path.display()));

        let mut older: Vec<(Meta, PathBuf)> = Vec::new();
        let own = scanned.meta.clone().unwrap_or_else(|| Meta::new(scanned.header.last_index));
        for path in paths {
            let pass = Source::open(&path).and_then(|source| Pass::open_consul(&source));
            match pass.map(|pass| pass.meta().unwrap_or_else(|| Meta::new(pass.header.last_index))) {
                // A pruned copy has the next index and the same time.
                Ok(meta) if meta.index == own.index || meta.time().is_some() && meta.time() == own.time() => {
                }
                Ok(meta) if meta.index > own.index => pass_over(&path, "it is newer"),
                Ok(meta) => older.push((meta, path)),
                Err(_) => pass_over(&path, "no Consul snapshot"),
            }
        }
        older.sort_by_key(|(meta, _)| (Reverse(meta.index), meta.time().is_none()));
        older.dedup_by(|(meta, _), (newer, _)| {
            meta.index == newer.index || meta.time().is_some() && meta.time() == newer.time()
        });

        let mut history = Self {
            points: Vec::new(),
            nodes: catalog.nodes.column(Streak::default()),
            instances: catalog.instances.column(Streak::default()),
        };
        // Servers are replaced one by one, so each snapshot shares one with the next.
        let mut servers: BTreeSet<String> = own.servers().iter().map(|server| server.id.clone()).collect();
        let (observes, mut used) = (facts.criteria.min_observations > 1, 0);
        for (meta, path) in older {
            let shares_server = meta.servers().iter().any(|server| servers.contains(&server.id));
            if observes || !shares_server {
                match read_catalog(&path) {
                    Err(_) => {
                        pass_over(&path, "damaged");
                        continue;
                    }
                    Ok((theirs, id))
                        if !shares_server
                            && !is_same_cluster((catalog, &facts.cluster_id), (&theirs, &id)) =>
                    {
                        pass_over(&path, "from another cluster");
                        continue;
                    }
                    Ok((theirs, _)) => history.observe(catalog, facts, &theirs, meta.time()),
                }
            }
            used += 1;
            servers.extend(meta.servers().iter().map(|server| server.id.clone()));
            history.points.extend(meta.time().map(|time| Point {
                index: meta.index,
                time,
                source: Witness::History,
            }));
        }
        warnings
            .extend((!unused.is_empty()).then(|| format!("Not used as history: {}.", some_of(unused, 5))));
        if used + 1 < facts.criteria.min_observations {
            let have = used + 1;
            warnings.push(format!("Nothing can be seen dead {} times: the number of distinct snapshots is {have}. Add older ones with --history.", facts.criteria.min_observations));
        }
        Ok(history)
    }

    /// What an older snapshot lacks is neither dead nor alive in it.
    fn observe(&mut self, ours: &Catalog, facts: &Facts<'_>, theirs: &Catalog, taken: Option<Timestamp>) {
        let (failed_nodes, failing) = theirs.failing();
        let mut nodes = ours.nodes.column(None);
        for (id, _) in ours.nodes.iter() {
            nodes[id] = same_node(ours, id, theirs);
            nodes[id].into_iter().for_each(|found| self.nodes[id].observe(failed_nodes[found]));
        }
        for (id, ..) in ours.present_instances() {
            let (node, scope) = ours.instances.within(id);
            let within = nodes[node].zip(theirs.scopes.find(ours.scopes.get(scope)));
            let found = within.and_then(|within| theirs.instances.find(within, ours.instances.name(id)));
            if let Some(found) = found.filter(|&found| theirs.instances[found].service.is_some()) {
                self.instances[id]
                    .observe(failing[found] || had_finished(facts.instances[id].sighting, taken));
            }
        }
    }

    pub fn taken_after(&self, sighting: Sighting) -> u32 {
        self.points.iter().filter(|point| had_finished(sighting, Some(point.time))).count() as u32
    }
}

fn had_finished(sighting: Sighting, by: Option<Timestamp>) -> bool {
    matches!(sighting, Sighting::Finished(Some(time)) if Some(time) <= by)
}
