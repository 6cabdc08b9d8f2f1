//! Which Register record is which member of the catalog.

use super::catalog::Member;

/// Records with ordinals in a row. A server writes the whole catalog as one such run.
struct RecordRun {
    first_ordinal: u64,
    members: Vec<Member>,
}

impl RecordRun {
    fn end(&self) -> u64 {
        self.first_ordinal + self.members.len() as u64
    }
}

#[derive(Default)]
pub(crate) struct Records {
    runs: Vec<RecordRun>,
}

impl Records {
    pub(super) fn push(&mut self, ordinal: u64, member: Member) {
        match self.runs.last_mut() {
            Some(run) if run.end() == ordinal => run.members.push(member),
            _ => self.runs.push(RecordRun { first_ordinal: ordinal, members: vec![member] }),
        }
    }

    /// The row that a record holds, or `None` if that record is no Register record. The ordinals must have
    /// come in rising order, as a file's do and a patched result's may not.
    pub fn member(&self, ordinal: u64) -> Option<Member> {
        let run = self.runs.get(self.runs.partition_point(|run| run.end() <= ordinal))?;
        run.members.get(ordinal.checked_sub(run.first_ordinal)? as usize).copied()
    }

    /// Each record's ordinal and what it is, in file order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Member)> {
        self.runs.iter().flat_map(|run| (run.first_ordinal..).zip(run.members.iter().copied()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{base::name_table::NameTable, product::consul::state::catalog::Node};

    #[test]
    fn finds_the_records_of_a_catalog_with_other_records_in_between() {
        let mut nodes = NameTable::<(), Node>::default();
        let mut records = Records::default();
        let mut added = Vec::new();
        for ordinal in [2, 3, 4, 7, 9, 10] {
            let member = Member::Node(nodes.entry((), &[ordinal]));
            records.push(ordinal.into(), member);
            added.push((u64::from(ordinal), member));
        }
        assert!(records.iter().eq(added.iter().copied()));
        for ordinal in 0..12 {
            let expected = added.iter().find(|(own, _)| *own == ordinal).map(|&(_, member)| member);
            assert!(records.member(ordinal) == expected, "record {ordinal}");
        }
    }
}
