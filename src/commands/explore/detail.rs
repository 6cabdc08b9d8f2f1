//! What is shown beside the list about one row.

use serde_json::Value as Json;

use super::{
    index::{Index, ROWS_IN_VIEW},
    task::Wanted,
    tree::{GroupOwner, Measure, TreeRow},
};
use crate::{
    base::{error::Result, names::same_name},
    commands::show::{
        ShowKind, ShowRequest,
        gatherer::Gatherer,
        report::ShownThing,
        texts::decoded,
        views::{Context, Kept},
    },
    product::consul::state::{Analysis, catalog::Member},
    schema::secrets::Secrets,
};

const LARGEST_SHOWN: usize = 8;

#[derive(Default)]
pub(crate) struct Detail {
    /// The view of the row, or `None` while the file is being read, and for a row that is no such thing.
    pub thing: Option<ShownThing>,
    /// The ordinal and the content of the record that the row is, or is named after.
    pub record: Option<(u32, Json)>,
    /// The largest rows in a group that has neither.
    pub largest: Vec<TreeRow>,
}

impl Index {
    /// What a view needs to know of the state, or `None` until the whole of a snapshot of Consul's is read.
    fn context(&self) -> Option<Context<'_>> {
        let taken = self.scanned.as_ref()?.meta.as_ref().and_then(|meta| meta.time());
        Some(Context::new(&self.state, &self.directory, self.model.as_ref()?, taken, ROWS_IN_VIEW))
    }

    /// The view of the service or node that a row stands for, from the frames that mention it.
    fn gather(
        &self,
        kind: ShowKind,
        row: TreeRow,
        secrets: Secrets,
        wanted: &Wanted,
    ) -> Result<Option<ShownThing>> {
        let Some(context) = self.context() else { return Ok(None) };
        let label = self.label(row);
        let name = self.state.catalog.scopes.get(label.scope).label(label.name);
        let request = ShowRequest {
            kind,
            name: name.0.clone(),
            most_matches: usize::MAX,
            most_rows: ROWS_IN_VIEW,
            secrets,
        };
        let mut gatherer = Gatherer::new(request);
        for &frame in self.placement.frames_that_mention(kind, label.name) {
            wanted.check()?;
            self.store.frames[frame as usize].visit(|record| {
                self.see_again(record, |seen| gatherer.visit(seen, &self.state));
                Ok(())
            })?;
        }
        let (things, _) = gatherer.finish(&context);
        Ok(things.items.into_iter().find(|thing| same_name(&thing.name.0, &name.0)))
    }

    fn record_detail(&self, ordinal: u32, secrets: Secrets, wanted: &Wanted) -> Result<Detail> {
        let mut detail = Detail::default();
        self.store.visit(&[ordinal], |record| {
            detail.record = Some((ordinal, decoded(self.product, record, secrets)));
            if let Some(context) = self.context() {
                detail.thing = context.record(&self.see_again(record, |seen| Kept::of(seen, secrets)));
            }
            Ok(())
        })?;
        if let Some(Member::Node(_)) = self.member(ordinal) {
            detail.thing = self.gather(ShowKind::Node, TreeRow::Record(ordinal), secrets, wanted)?;
        }
        Ok(detail)
    }

    pub(super) fn detail(&self, row: TreeRow, secrets: Secrets, wanted: &Wanted) -> Result<Detail> {
        let group = match row {
            TreeRow::Record(ordinal) => return self.record_detail(ordinal, secrets, wanted),
            TreeRow::Group(id) => self.tree().group(id),
        };
        let thing = match (group.owner, group.children.first()) {
            (GroupOwner::Instance(_), Some(&first)) => return self.detail(first, secrets, wanted),
            (GroupOwner::Service(_), _) => self.gather(ShowKind::Service, row, secrets, wanted)?,
            (GroupOwner::Node(_), _) => self.gather(ShowKind::Node, row, secrets, wanted)?,
            _ => None,
        };
        let mut largest = Vec::new();
        if thing.is_none() {
            largest
                .extend(self.tree().sorted(&group.children, Measure::Bytes).into_iter().take(LARGEST_SHOWN));
        }
        Ok(Detail { thing, record: None, largest })
    }
}
