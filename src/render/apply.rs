//! The page of `apply`.

use super::{
    page::{Block, Page, Report, Tone},
    prune::describe_things,
};
use crate::{
    apply::report::{Applied, Left},
    units::{count, counted},
};

/// JSON has them all.
const ITEMS_SHOWN: usize = 50;

fn add_left(page: &mut Page, heading: &str, left: &[Left]) {
    let more = left
        .len()
        .checked_sub(ITEMS_SHOWN)
        .filter(|&more| more > 0)
        .map(|more| format!("and {} more in --format json", count(more as u64)));
    page.list(
        heading,
        left.iter().take(ITEMS_SHOWN).map(|left| format!("{}: {}", left.what, left.why)).chain(more),
    );
}

impl Report for Applied {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let things = if self.removed.is_empty() { "nothing".into() } else { describe_things(&self.removed) };
        let rest = [
            (self.already_gone, "Already gone"),
            (self.skipped.len() as u64, "Skipped"),
            (self.failed.len() as u64, "Failed"),
        ];
        let rest: String = rest
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, label)| format!(" {label}: {}.", count(*n)))
            .collect();
        match (self.dry_run, self.error.is_some() || !self.failed.is_empty()) {
            (true, _) => page.say(
                Tone::Plain,
                format!(
                    "Nothing was changed. With --yes, this would remove {things} from {}.{rest}",
                    self.address
                ),
            ),
            (false, has_failed) => page.say(
                if has_failed { Tone::Bad } else { Tone::Good },
                format!("Removed {things} from {}.{rest}", self.address),
            ),
        }
        add_left(&mut page, "Skipped", &self.skipped);
        add_left(&mut page, "Failed", &self.failed);
        if !self.agent_calls.is_empty() {
            let agents = counted(self.agent_calls.len() as u64, "live agent");
            page.say(Tone::Warning, format!("An agent registers again what it still holds, within minutes. That may happen on {agents}, unless you run these on their hosts."));
        }
        let mut room = ITEMS_SHOWN;
        for (host, calls) in &self.agent_calls {
            let shown = calls.len().min(room.max(1));
            room = room.saturating_sub(shown);
            let more = (shown < calls.len())
                .then(|| format!("# and {} more in --format json", count((calls.len() - shown) as u64)));
            page.push(Block::Commands(
                format!("On {host}"),
                calls.iter().take(shown).cloned().chain(more).collect(),
            ));
        }
        page
    }
}
