//! Older snapshots of the same cluster: their IDs date indexes, and their catalogs are observations.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::facts::Facts;
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Hint,
        name_table::{Column, Id},
        units::some_of,
    },
    evidence::{
        clock::{Point, Witness},
        inventory::Sighting,
    },
    format::{
        archive::{directory, meta::Meta, source::Source},
        scan::pass::{Pass, Scanned},
    },
    product::consul::{
        conventions::FRAMING,
        state::{
            CatalogDetail, Parts, State,
            catalog::{Catalog, Instance, Node},
            health::Health,
        },
    },
};

/// How deep a backup folder is searched: enough for `year/month/day`.
const MAX_DEPTH: usize = 4;

/// Counted from the newest snapshot backwards.
#[derive(Clone, Copy, Default)]
struct Streak {
    dead: u32,
    has_ended: bool,
}

impl Streak {
    fn observe(&mut self, is_dead: bool) {
        self.has_ended |= !is_dead;
        self.dead += u32::from(!self.has_ended);
    }
}

#[derive(Default)]
pub(super) struct History {
    pub points: Vec<Point>,
    /// The times of the snapshots that repeat another's index, as those of a cluster with no writes do.
    /// They date that index, and are no further observations.
    pub repeats: Vec<Point>,
    /// How long nodes and instances have looked dead. Both are empty if no older snapshot is read.
    nodes: Column<Node, Streak>,
    instances: Column<Instance, Streak>,
}

/// Adds the files and snapshot directories at or below `path`.
fn find(path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    fs::metadata(path).map_err(Error::on("open", path))?;
    let mut walk = WalkDir::new(directory::snapshots_below(path))
        .follow_links(true)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if entry.file_type().is_file() => found.push(entry.into_path()),
            Ok(entry) if directory::holds_state(entry.path()) => {
                found.push(entry.into_path());
                walk.skip_current_dir();
            }
            Ok(_) => {}
            // A link that leads nowhere, or back up, holds no snapshot.
            Err(error) if error.io_error().is_none_or(|cause| cause.kind() == io::ErrorKind::NotFound) => {}
            Err(error) => return Err(Error::on("read", path)(error.into())),
        }
    }
    Ok(())
}

fn open(path: &Path) -> Result<Pass> {
    let pass = Pass::open(&Source::open(path)?, &[&FRAMING])?;
    if pass.header.length == 0 { Err(Error::unsupported("it is no Consul snapshot")) } else { Ok(pass) }
}

fn read_meta(path: &Path) -> Result<Meta> {
    let pass = open(path)?;
    Ok(pass.meta().unwrap_or_else(|| Meta::new(pass.header.last_index)))
}

fn read_state(path: &Path) -> Result<State> {
    let mut parts = Parts { catalog: CatalogDetail::Checks, ..Parts::default() };
    let (state, scanned) = State::read(open(path)?, &mut parts)?;
    scanned.require_intact()?;
    Ok(state)
}

/// A pruned copy has the same index. One that snaptool 0.1 wrote has the next index and the same time.
fn is_same_moment(a: &Meta, b: &Meta) -> bool {
    a.index == b.index || a.time().is_some() && a.time() == b.time()
}

/// A pruned copy's time is one millisecond after that of its original.
fn is_well_before(time: Timestamp, other: &Meta) -> bool {
    other.time().is_some_and(|later| later.duration_since(time).as_millis() > 100)
}

/// The snapshots that are no newer than `own`, newest first.
fn older_snapshots(
    paths: Vec<PathBuf>,
    own: &Meta,
    unused: &mut Vec<(PathBuf, Unusable)>,
) -> Vec<(Meta, PathBuf)> {
    let mut older = Vec::new();
    for path in paths {
        match read_meta(&path) {
            Ok(meta) if meta.index > own.index && !is_same_moment(&meta, own) => {
                unused.push((path, "it is newer"))
            }
            Ok(meta) => older.push((meta, path)),
            Err(_) => unused.push((path, "no Consul snapshot")),
        }
    }
    older.sort_by_key(|(meta, _)| (Reverse(meta.index), meta.time().is_none()));
    older
}

/// Whether two states share their CA or, failing that, a node.
fn is_same_cluster(ours: &State, theirs: &State) -> bool {
    let (our_id, their_id) = (&ours.settings.cluster_id, &theirs.settings.cluster_id);
    if !our_id.is_empty() && !their_id.is_empty() {
        return our_id == their_id;
    }
    let node_ids = |state: &State| -> BTreeSet<u128> {
        state.catalog.nodes.iter().filter_map(|(_, node)| node.uuid).collect()
    };
    let (our_nodes, their_nodes) = (node_ids(ours), node_ids(theirs));
    if !our_nodes.is_empty() && !their_nodes.is_empty() {
        return !our_nodes.is_disjoint(&their_nodes);
    }
    ours.catalog.nodes.iter().any(|(id, _)| same_node(&ours.catalog, id, &theirs.catalog).is_some())
}

fn same_node(ours: &Catalog, id: Id<Node>, theirs: &Catalog) -> Option<Id<Node>> {
    let scope = theirs.scopes.find(ours.scopes.get(ours.nodes.within(id)))?;
    theirs.nodes.find(scope, ours.nodes.name(id)).filter(|&found| theirs.nodes[found].present)
}

fn same_instance(ours: &Catalog, id: Id<Instance>, theirs: &Catalog) -> Option<Id<Instance>> {
    let (node, scope) = ours.instances.within(id);
    let within = (same_node(ours, node, theirs)?, theirs.scopes.find(ours.scopes.get(scope))?);
    theirs.instances.find(within, ours.instances.name(id)).filter(|&found| theirs.is_present(found))
}

fn had_finished(sighting: Sighting, by: Option<Timestamp>) -> bool {
    matches!(sighting, Sighting::Finished(Some(time)) if Some(time) <= by)
}

impl History {
    pub fn read(
        source: &Source,
        scanned: &Scanned,
        state: &State,
        facts: &Facts<'_>,
        warnings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let mut paths = source.siblings.clone();
        for path in &facts.request.history {
            find(path, &mut paths)?;
        }
        let own = scanned.meta.clone().unwrap_or_else(|| Meta::new(scanned.header.last_index));
        let mut history = Self::default();
        // Servers are replaced one by one, so each snapshot shares one with the next.
        let mut servers: BTreeSet<String> = own.servers().iter().map(|server| server.id.clone()).collect();
        let (mut unused, mut distinct, mut previous) = (Vec::new(), 1, own.clone());
        for (meta, path) in older_snapshots(paths, &own, &mut unused) {
            let shares_server = meta.servers().iter().any(|server| servers.contains(&server.id));
            if let Some(same) = [&own, &previous].into_iter().find(|other| is_same_moment(&meta, other)) {
                let earlier = meta.time().filter(|&time| shares_server && is_well_before(time, same));
                history.repeats.extend(earlier.map(|time| Point {
                    index: meta.index,
                    time,
                    source: Witness::History,
                }));
                continue;
            }
            previous = meta.clone();
            match history.add(&path, &meta, shares_server, state, facts) {
                Ok(()) => {
                    distinct += 1;
                    servers.extend(meta.servers().iter().map(|server| server.id.clone()));
                }
                Err(why) => unused.push((path, why)),
            }
        }
        if !unused.is_empty() {
            let files = some_of(unused.iter().map(|(path, why)| format!("{} ({why})", path.display())), 5);
            warnings.push(Finding::note(
                Code::HistoryUnused,
                format!("These files were not used as history: {files}."),
            ));
        }
        let wanted = facts.request.min_observations;
        if distinct < wanted {
            let message = format!(
                "Nothing can be seen dead {wanted} times: the number of distinct snapshots is {distinct}."
            );
            warnings.push(Finding::note(Code::TooFewSnapshots, message).fixed_by(Hint::AddHistory));
        }
        Ok(history)
    }

    /// The file is read whole only to count observations, or to learn which cluster it is from.
    fn add(
        &mut self,
        path: &Path,
        meta: &Meta,
        shares_server: bool,
        ours: &State,
        facts: &Facts<'_>,
    ) -> Result<(), Unusable> {
        if facts.request.min_observations > 1 || !shares_server {
            let theirs = read_state(path).map_err(|_| "damaged")?;
            if !shares_server && !is_same_cluster(ours, &theirs) {
                return Err("from another cluster");
            }
            self.observe(&ours.catalog, facts, &theirs.catalog, meta.time());
        }
        if let Some(time) = meta.time() {
            self.points.push(Point { index: meta.index, time, source: Witness::History });
        }
        Ok(())
    }

    /// What an older snapshot lacks is neither dead nor alive in it.
    fn observe(&mut self, ours: &Catalog, facts: &Facts<'_>, theirs: &Catalog, taken: Option<Timestamp>) {
        for (id, _) in ours.nodes.iter() {
            if let Some(found) = same_node(ours, id, theirs) {
                self.nodes.reach(id).observe(theirs.failed_since(found).is_some());
            }
        }
        for (id, ..) in ours.present_instances() {
            let Some(found) = same_instance(ours, id, theirs) else { continue };
            let had_failed = matches!(theirs.health(found), Health::OwnCheckCritical | Health::NodeFailed);
            self.instances.reach(id).observe(had_failed || had_finished(facts.standing(id).sighting, taken));
        }
    }

    /// How many older snapshots in a row saw the node dead.
    pub fn saw_node_dead(&self, id: Id<Node>) -> u32 {
        self.nodes.get(id).map_or(0, |streak| streak.dead)
    }

    /// How many older snapshots in a row saw the instance dead.
    pub fn saw_instance_dead(&self, id: Id<Instance>) -> u32 {
        self.instances.get(id).map_or(0, |streak| streak.dead)
    }

    /// How many of the older snapshots were taken after it had finished.
    pub fn taken_after(&self, sighting: Sighting) -> u32 {
        self.points.iter().filter(|point| had_finished(sighting, Some(point.time))).count() as u32
    }
}

/// Why a file is no part of a snapshot's history.
pub(crate) type Unusable = &'static str;
