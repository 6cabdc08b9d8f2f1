//! Loads by name, in bounded memory.

use foldhash::HashMap;

use super::load::Load;

/// The most groups that are kept, at about 400 bytes each.
const MAX_GROUPS: usize = 25_000;

/// Longer names are cut, so that the number of groups bounds their memory.
const MAX_NAME: usize = 512;

/// When there are too many names, the lighter half is forgotten. A heavy group therefore survives,
/// but lacks whatever it had when it was last forgotten.
#[derive(Default)]
pub(crate) struct LoadGroups {
    loads: HashMap<Box<[u8]>, Load>,
    /// The most bytes that any one group can lack.
    pub shortfall: u64,
    /// The load of all that was added.
    pub total: Load,
}

impl LoadGroups {
    pub fn add(&mut self, name: &[u8], load: &Load) {
        self.total += load;
        let name = name.get(..MAX_NAME).unwrap_or(name);
        if let Some(group) = self.loads.get_mut(name) {
            *group += load;
            return;
        }
        if self.loads.len() >= MAX_GROUPS {
            let mut sizes: Vec<u64> = self.loads.values().map(|load| load.bytes).collect();
            let median = *sizes.select_nth_unstable(MAX_GROUPS / 2).1;
            self.loads.retain(|_, load| load.bytes > median);
            self.shortfall += median;
        }
        self.loads.insert(name.into(), *load);
    }

    /// Gives each group a new name, and adds up those that then share one.
    pub fn regroup(&mut self, new_name: impl Fn(&[u8]) -> Vec<u8>) {
        let moved: Vec<_> = self.loads.extract_if(|name, _| new_name(name) != **name).collect();
        for (name, load) in moved {
            *self.loads.entry(new_name(&name).into()).or_default() += &load;
        }
    }

    /// The groups, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &Load)> {
        self.loads.iter().map(|(name, load)| (&**name, load))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heavy_group_survives_a_flood_of_names() {
        let sized = |bytes: u64| Load { bytes, ..Load::default() };
        let mut groups = LoadGroups::default();
        for n in 0..3 * MAX_GROUPS {
            groups.add(n.to_string().as_bytes(), &sized(10));
            groups.add(b"heavy", &sized(1));
        }
        assert!(groups.iter().count() <= MAX_GROUPS && groups.shortfall > 0);
        assert_eq!(groups.iter().find(|(name, _)| *name == b"heavy").unwrap().1.bytes, 3 * MAX_GROUPS as u64);
    }
}
