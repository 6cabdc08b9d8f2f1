//! Many names in one buffer.

/// A name that begins with the one before it shares those bytes. A sidecar's ID does so with its instance's.
#[derive(Default)]
pub(super) struct NameList {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    /// A name is part of a record, which is far shorter than 4 GiB.
    lengths: Vec<u32>,
}

impl NameList {
    pub fn push(&mut self, name: &[u8]) {
        let last_start = self.starts.last().copied().unwrap_or(0);
        let (start, new_bytes) = match name.strip_prefix(&self.bytes[last_start..]) {
            Some(rest) => (last_start, rest),
            None => (self.bytes.len(), name),
        };
        self.bytes.extend_from_slice(new_bytes);
        self.starts.push(start);
        self.lengths.push(name.len() as u32);
    }

    pub fn get(&self, place: usize) -> Option<&[u8]> {
        let start = *self.starts.get(place)?;
        Some(&self.bytes[start..start + self.lengths[place] as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_back_each_name_whatever_it_shares_with_its_neighbours() {
        let names = ["", "web", "web-proxy", "web-proxy", "web-proxy-2", "web", "", "db", "d"];
        let mut list = NameList::default();
        for name in names {
            list.push(name.as_bytes());
        }
        for (place, name) in names.iter().enumerate() {
            assert_eq!(list.get(place), Some(name.as_bytes()));
        }
        assert_eq!(list.get(names.len()), None);
        assert_eq!(list.bytes, b"web-proxy-2webdbd");
    }
}
