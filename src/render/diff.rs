//! The page of `diff`.

use super::page::{Align, Page, Report, Tone, bar};
use crate::{
    base::{
        finding::words_of,
        units::{bytes, count, counted, seconds, share, signed_bytes},
    },
    commands::diff::{
        growth::{Forecast, Growth},
        report::{ChangedRecord, Difference},
        tally::{Delta, DeltaRow},
    },
};

/// JSON has more.
const ROWS_SHOWN: usize = 10;
const NAMES_SHOWN: usize = 15;

fn describe_change(change: &ChangedRecord) -> String {
    let value = |value: &Option<serde_json::Value>| value.as_ref().map_or("none".into(), ToString::to_string);
    let fields: Vec<String> = change
        .fields
        .iter()
        .map(|field| format!("{}: {} -> {}", field.field, value(&field.old), value(&field.new)))
        .collect();
    format!(
        "{} {} {}{}{}",
        change.change,
        change.kind,
        change.name,
        if fields.is_empty() { "" } else { ": " },
        fields.join("; ")
    )
}

pub(super) fn describe_daily_rate(growth: &Growth) -> String {
    let Some(state) = growth.bytes_per_day else {
        return format!(
            "There is no daily rate. The snapshots are {} apart, and a rate needs an hour.",
            seconds(growth.seconds)
        );
    };
    let mut words = format!("{} of state a day at that pace", signed_bytes(state as i64));
    if let Some(memory) = growth.restore.as_ref().and_then(|outlook| outlook.memory_bytes_per_day) {
        words += &format!(", and an estimated {} of restore memory", signed_bytes(memory as i64));
    }
    words
}

pub(super) fn describe_growth(growth: &Growth) -> Vec<(&'static str, String)> {
    let mut facts = vec![
        ("Writes", format!("{:.1} a second over {}", growth.writes_per_second, seconds(growth.seconds))),
        ("Growth", describe_daily_rate(growth)),
    ];
    let Some(outlook) = &growth.restore else { return facts };
    if let Some(most) = outlook.max_rss_bytes {
        facts.push(("Limit", describe_limit(outlook, &bytes(most))));
    }
    facts.push(("Raft log", describe_trailing_logs(outlook)));
    facts
}

fn describe_limit(outlook: &Forecast, most: &str) -> String {
    if outlook.already_exceeds {
        return format!("a restore already needs more than {most}");
    }
    match outlook.exceeds_at {
        Some(time) => {
            format!("a restore stops fitting in {most} around {}, by estimate", time.strftime("%Y-%m-%d"))
        }
        None if outlook.memory_bytes_per_day.is_none() => {
            format!("a restore fits in {most} today, by estimate")
        }
        None => format!("at this pace a restore fits in {most} for over ten years"),
    }
}

fn describe_trailing_logs(outlook: &Forecast) -> String {
    let (set, wanted) = (outlook.raft_trailing_logs, outlook.recommended_raft_trailing_logs);
    let advice = if outlook.writes_during_restore > set {
        format!("is too few: a follower would load snapshots for ever. Set it to {wanted}")
    } else if wanted > set {
        format!("leaves little margin. Set it to {wanted}")
    } else {
        "is enough".into()
    };
    format!(
        "A restore takes an estimated {}, during which the cluster makes about {}. A raft_trailing_logs of \
         {set} {advice}.",
        seconds(outlook.restore_seconds),
        counted(outlook.writes_during_restore, "write")
    )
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

    /// What a row is ranked and drawn by.
    fn weight(&self, delta: &Delta) -> i64 {
        if self.target.is_some() { delta.memory_bytes } else { delta.bytes }
    }

    fn cells(&self, DeltaRow { name, delta }: &DeltaRow, largest: u64) -> Vec<String> {
        let mut cells = vec![name.to_string()];
        for records in [delta.added, delta.removed, delta.changed] {
            cells.push(if records == 0 { String::new() } else { count(records) });
        }
        cells.push(signed_bytes(delta.bytes));
        if self.target.is_some() {
            cells.push(signed_bytes(delta.memory_bytes));
        }
        let weight = self.weight(delta);
        let arrow = match weight {
            ..0 => "▼",
            0 => " ",
            1.. => "▲",
        };
        cells.push(format!("{arrow}{}", bar(share(weight.unsigned_abs(), largest) / 2.0)));
        cells
    }

    fn add_table(&self, page: &mut Page, title: &str, rows: &[DeltaRow]) {
        let mut columns = vec![(title, Align::Left)];
        columns.extend(["Added", "Removed", "Changed", "Size"].map(|figure| (figure, Align::Right)));
        if self.target.is_some() {
            columns.push(("Est. memory", Align::Right));
        }
        columns.push(("", Align::Bar));

        let largest = rows.iter().map(|row| self.weight(&row.delta).unsigned_abs()).max().unwrap_or(0);
        let shown = if title == "Type" { rows.len() } else { ROWS_SHOWN };
        let mut lines: Vec<_> = rows.iter().take(shown).map(|row| self.cells(row, largest)).collect();
        if rows.len() > shown {
            lines.push(vec![format!("({} more)", count((rows.len() - shown) as u64))]);
        }
        page.table(&columns, lines);
    }
}

impl Report for Difference {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.partial { Tone::Bad } else { Tone::Plain }, self.summary());
        for (title, rows) in self.tables() {
            self.add_table(&mut page, title, rows);
        }
        if self.has_details || self.total.records() <= NAMES_SHOWN as u64 {
            page.list("Records", self.changes.iter().map(describe_change));
        }
        if let Some(growth) = &self.growth {
            page.fields(describe_growth(growth));
        }
        page.list("Notes", words_of(&self.notes));
        page
    }
}
