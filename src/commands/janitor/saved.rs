//! The folder of snapshots that the janitor keeps: to undo a run, and to date the records in a later one.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::TimeZone};

use crate::{
    base::error::{Error, Result},
    format::archive::{directory, source::Source},
    rewrite::destination::Destination,
};

const TIME_FORMAT: &str = "%Y%m%dT%H%M%S%.3fZ";

/// A snapshot in the folder. Its name says all of this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Saved {
    /// When it began to arrive, by this machine's clock, in whole milliseconds.
    time: Timestamp,
    /// Its run went on to remove something.
    precedes_removal: bool,
}

impl Saved {
    fn name(self) -> String {
        let kind = if self.precedes_removal { "before" } else { "seen" };
        format!("{kind}-{}.snap", self.time.strftime(TIME_FORMAT))
    }

    /// `None` for any file that the janitor did not name.
    fn named(name: &str) -> Option<Self> {
        let (kind, time) = name.strip_suffix(".snap")?.split_once('-')?;
        let time = DateTime::strptime(TIME_FORMAT, time).ok()?.to_zoned_datetime(TimeZone::UTC).ok()?;
        let saved = Self { time: time.timestamp(), precedes_removal: kind == "before" };
        (saved.name() == name).then_some(saved)
    }
}

/// Of snapshots in the order of their times, those that are still of use.
fn still_needed(all: &[Saved], cutoff: Timestamp, for_undo: usize) -> Vec<Saved> {
    let (old, young) = all.split_at(all.partition_point(|saved| saved.time <= cutoff));
    // The last old one dates the records now, and the first young one will be the next to.
    let for_dating = [old.last(), young.first(), young.last()].into_iter().flatten();
    for_dating
        .chain(all.iter().rev().filter(|saved| saved.precedes_removal).take(for_undo))
        .copied()
        .collect()
}

pub(super) struct StateFolder<'a>(pub &'a Path);

impl StateFolder<'_> {
    pub fn path_of(&self, saved: Saved) -> PathBuf {
        self.0.join(saved.name())
    }

    /// A snapshot has every secret of its cluster, so only its owner may enter a new folder.
    pub fn create(&self) -> Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.0).map_err(Error::on("create", self.0))
    }

    pub fn save(&self, source: &Source) -> Result<Saved> {
        let now = Timestamp::now();
        let time = Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now);
        let saved = Saved { time, precedes_removal: false };
        let destination = Destination::new(self.path_of(saved), false, &[])?;
        let draft = destination.draft()?;
        source.copy_to(draft.file())?;
        draft.commit()?;
        Ok(saved)
    }

    /// Renames a snapshot, to say whether its run removes something.
    pub fn mark(&self, saved: Saved, precedes_removal: bool) -> Result<Saved> {
        let marked = Saved { precedes_removal, ..saved };
        fs::rename(self.path_of(saved), self.path_of(marked)).map_err(Error::on("rename in", self.0))?;
        Ok(marked)
    }

    /// Deletes the snapshots that are no longer needed, and returns the others.
    pub fn thin_out(&self, newest: Saved, grace: SignedDuration, for_undo: usize) -> Result<Vec<PathBuf>> {
        let paths = directory::list(self.0)?;
        let mut all: Vec<Saved> =
            paths.iter().filter_map(|path| Saved::named(path.file_name()?.to_str()?)).collect();
        all.sort();
        let mut needed =
            still_needed(&all, newest.time.checked_sub(grace).unwrap_or(Timestamp::MIN), for_undo);
        needed.push(newest);
        let (kept, others): (Vec<Saved>, Vec<Saved>) =
            all.into_iter().partition(|saved| needed.contains(saved));
        for path in others.into_iter().map(|saved| self.path_of(saved)) {
            fs::remove_file(&path).map_err(Error::on("delete", &path))?;
        }
        Ok(kept.into_iter().map(|saved| self.path_of(saved)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_at_any_pace_keep_few_snapshots_and_one_that_is_just_old_enough() {
        let minute = |number: i64| Timestamp::from_second(60 * number).unwrap();
        for pace in [1, 3, 10, 11, 1440] {
            let mut all = Vec::new();
            for run in 0..100 {
                let now = run * pace;
                all.push(Saved { time: minute(now), precedes_removal: run % 7 == 0 });
                let needed = still_needed(&all, minute(now - 10), 2);
                all.retain(|saved| needed.contains(saved));
                assert!(all.len() <= 5);
                let dates =
                    |saved: &Saved| (minute(now - 20 - pace)..=minute(now - 10)).contains(&saved.time);
                assert!(now < 10 || all.iter().any(dates), "at a pace of {pace}, run {run} can date nothing");
            }
        }
    }
}
