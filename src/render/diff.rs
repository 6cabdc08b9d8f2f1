//! The page of `diff`.

use super::page::{Align, Block, Page, Report, Tone, bar};
use crate::{
    analysis::diff::{
        Change, Difference,
        growth::Growth,
        tally::{Delta, DeltaRow, How},
    },
    units::{bytes, count, counted, seconds, share, signed_bytes},
};

/// JSON has more.
const ROWS_SHOWN: usize = 10;
const NAMES_SHOWN: usize = 15;

fn describe_change(change: &Change) -> String {
    let value = |value: &Option<serde_json::Value>| value.as_ref().map_or("none".into(), ToString::to_string);
    let fields: Vec<String> = change
        .fields
        .iter()
        .map(|field| format!("{}: {} -> {}", field.field, value(&field.old), value(&field.new)))
        .collect();
    let how = match change.change {
        How::Added => "added",
        How::Removed => "removed",
        How::Changed => "changed",
    };
    format!(
        "{how} {} {}{}{}",
        change.kind,
        change.name,
        if fields.is_empty() { "" } else { ": " },
        fields.join("; ")
    )
}

pub(super) fn describe_growth(growth: &Growth) -> Vec<(&'static str, String)> {
    let memory = growth.restore.as_ref().map(|outlook| {
        format!(", and an estimated {} of restore memory", signed_bytes(outlook.memory_bytes_per_day as i64))
    });
    let mut facts = vec![
        ("Writes", format!("{:.1} a second over {}", growth.writes_per_second, seconds(growth.seconds))),
        (
            "Growth",
            format!(
                "{} of state a day at that pace{}",
                signed_bytes(growth.bytes_per_day as i64),
                memory.unwrap_or_default()
            ),
        ),
    ];
    let Some(outlook) = &growth.restore else { return facts };
    facts.extend(outlook.max_rss_bytes.map(bytes).map(|most| {
        (
            "Limit",
            match outlook.exceeds_at {
                _ if outlook.already_exceeds => format!("a restore already needs more than {most}"),
                Some(time) => format!(
                    "a restore stops fitting in {most} around {}, by estimate",
                    time.strftime("%Y-%m-%d")
                ),
                None => format!("at this pace a restore fits in {most} for over ten years"),
            },
        )
    }));
    let (set, wanted) = (outlook.raft_trailing_logs, outlook.recommended_raft_trailing_logs);
    let advice = match () {
        () if outlook.writes_during_restore > set => {
            format!("is too few: a follower would load snapshots for ever. Set it to {wanted}")
        }
        () if wanted > set => format!("leaves little margin. Set it to {wanted}"),
        () => "is enough".into(),
    };
    let during = format!(
        "about {} during a restore of an estimated {}",
        counted(outlook.writes_during_restore, "write"),
        seconds(outlook.restore_seconds)
    );
    facts.push(("Raft log", format!("{during}; raft_trailing_logs = {set} {advice}")));
    facts
}

impl Difference {
    pub(super) fn summary(&self) -> String {
        let Delta { added, removed, changed, bytes: size, memory_bytes } = self.total;
        let memory = self.target.map(|target| {
            format!(
                ", and a restore on Consul {} by an estimated {}",
                target.release,
                signed_bytes(memory_bytes)
            )
        });
        match (self.total.records(), self.partial) {
            (0, false) => "No difference.".into(),
            (_, is_partial) => format!(
                "{}Records: {} added, {} removed, {} changed. The state changes by {}{}.",
                if is_partial { "A snapshot is damaged, so this is partial. " } else { "" },
                count(added),
                count(removed),
                count(changed),
                signed_bytes(size),
                memory.unwrap_or_default(),
            ),
        }
    }

    pub(super) fn tables(&self) -> [(&'static str, &[DeltaRow]); 4] {
        [
            ("Type", &self.types),
            ("Service", &self.services),
            ("Job", &self.jobs),
            ("Key prefix", &self.prefixes),
        ]
    }

    fn add_table(&self, page: &mut Page, title: &str, rows: &[DeltaRow]) {
        let weight = |delta: &Delta| if self.target.is_some() { delta.memory_bytes } else { delta.bytes };
        let largest = rows.iter().map(|row| weight(&row.delta).unsigned_abs()).max().unwrap_or(0);
        let row = |DeltaRow { name, delta }: &DeltaRow| {
            let counts = [delta.added, delta.removed, delta.changed]
                .map(|n| if n == 0 { String::new() } else { count(n) });
            let trend = format!(
                "{}{}",
                ["▼", " ", "▲"][(weight(delta).signum() + 1) as usize],
                bar(share(weight(delta).unsigned_abs(), largest) / 2.0)
            );
            [name.to_string()]
                .into_iter()
                .chain(counts)
                .chain([signed_bytes(delta.bytes)])
                .chain(self.target.map(|_| signed_bytes(delta.memory_bytes)))
                .chain([trend])
                .collect()
        };
        let figures = ["Added", "Removed", "Changed", "Size"]
            .into_iter()
            .chain(self.target.map(|_| "Est. memory"))
            .map(|title| (title, Align::Right));
        let columns: Vec<_> =
            [(title, Align::Left)].into_iter().chain(figures).chain([("", Align::Bar)]).collect();
        let shown = if title == "Type" { rows.len() } else { ROWS_SHOWN };
        let more =
            (rows.len() > shown).then(|| vec![format!("({} more)", count((rows.len() - shown) as u64))]);
        page.table(&columns, rows.iter().take(shown).map(row).chain(more));
    }
}

impl Report for Difference {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.partial { Tone::Bad } else { Tone::Plain }, self.summary());
        self.tables().into_iter().for_each(|(title, rows)| self.add_table(&mut page, title, rows));
        if self.has_details || self.total.records() <= NAMES_SHOWN as u64 {
            page.list("Records", self.changes.iter().map(describe_change));
        }
        self.growth.iter().for_each(|growth| page.push(Block::Fields(describe_growth(growth))));
        page.list("Notes", self.notes.iter().cloned());
        page
    }
}
