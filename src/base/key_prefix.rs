//! The folders of a key, and the prefixes by which keys are counted together.

use super::name_pattern::push_pattern;

/// The parts of a key, each with the slash that ends it.
pub(crate) fn segments(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split_inclusive(|&byte| byte == b'/')
}

/// How many folders deep the end of a prefix lies.
pub(crate) fn depth(prefix: &[u8]) -> usize {
    segments(prefix).filter(|segment| segment.ends_with(b"/")).count()
}

/// The folder that holds a key or a folder. It is empty at the top.
pub(crate) fn parent(path: &[u8]) -> &[u8] {
    let last = segments(path).last().unwrap_or_default();
    &path[..path.len() - last.len()]
}

/// The folders above a key or a folder, outermost first.
pub(crate) fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = 0;
    segments(parent(path)).map(move |segment| {
        end += segment.len();
        &path[..end]
    })
}

/// A key's first `depth` segments, as they are.
pub(crate) fn first_segments(key: &[u8], depth: usize) -> &[u8] {
    let length: usize = segments(key).take(depth).map(<[u8]>::len).sum();
    &key[..length]
}

/// A key's folder, down to `depth` segments and folded. A key at the top stands for itself.
pub(crate) fn folded_folder(key: &[u8], depth: usize) -> Vec<u8> {
    let folder = match key.iter().rposition(|&byte| byte == b'/') {
        Some(slash) => &key[..=slash],
        None => key,
    };
    let mut folded = Vec::new();
    for segment in segments(folder).take(depth) {
        push_pattern(&mut folded, segment);
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_comes_apart_at_its_slashes() {
        assert_eq!(ancestors(b"a/b/c").collect::<Vec<_>>(), [&b"a/"[..], b"a/b/"]);
        assert_eq!(ancestors(b"a/b/").collect::<Vec<_>>(), [b"a/"]);
        assert_eq!(first_segments(b"a/b/c", 2), b"a/b/");
        assert_eq!(folded_folder(b"jobs/17/state", 5), b"jobs/<n>/");
        assert_eq!(folded_folder(b"top", 5), b"top");
    }
}
