//! Keys and values.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use super::{Exported, walk};
use crate::{
    archive::source::Source,
    consul::{
        names::{same_name, unless_default},
        present::masked_key,
        views::row::Row,
    },
    error::{Error, Result},
    hint::LookupHint,
    text::{Safe, Text},
    units::{counted, some_of},
};

/// An item of the list that `consul kv import` reads.
#[derive(Serialize)]
pub(crate) struct Pair<'a> {
    key: &'a str,
    flags: u64,
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<Safe<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partition: Option<Safe<'a>>,
}

/// With no prefixes, it gives `emit` every key.
pub(crate) fn pairs(
    source: &Source,
    prefixes: &[Vec<u8>],
    mut emit: impl FnMut(&Pair<'_>) -> Result<()> + Send,
) -> Result<Exported> {
    let (mut unwritable, mut exported, mut locked) = (Vec::new(), 0, 0);
    let scanned = walk(source, |entry| {
        let Row::Kv(kv) = entry.row else { return Ok(()) };
        match str::from_utf8(kv.key) {
            _ if !prefixes.is_empty() && !prefixes.iter().any(|prefix| kv.key.starts_with(prefix)) => {}
            Err(_) => unwritable.push(Text(masked_key(kv.key, kv.session))),
            Ok(key) => {
                let [namespace, partition] = [kv.scope.namespace, kv.scope.partition]
                    .map(|name| Some(Safe(name)).filter(|_| !name.is_empty()));
                (exported, locked) = (exported + 1, locked + u64::from(!kv.session.is_empty()));
                emit(&Pair {
                    key,
                    flags: kv.flags,
                    value: BASE64_STANDARD.encode(kv.value),
                    namespace,
                    partition,
                })?;
            }
        }
        Ok(())
    })?;
    let warnings = [
        (!unwritable.is_empty()).then(|| format!("Left out, because JSON can't hold a key that is not UTF-8: {}. `snaptool export value` reads those.", some_of(&unwritable, 5))),
        (locked > 0).then(|| format!("An import does not bring locks back: {} held here.", counted(locked, "lock"))),
        (exported == 0).then(|| "No key matches.".into()),
    ];
    Ok(Exported { scanned, warnings: warnings.into_iter().flatten().collect() })
}

pub(crate) fn value(source: &Source, key: &[u8], namespace: Option<&str>) -> Result<(Vec<u8>, Exported)> {
    let mut found: Vec<(Text, Vec<u8>)> = Vec::new();
    let scanned = walk(source, |entry| {
        if let Row::Kv(kv) = entry.row
            && kv.key == key
            && namespace
                .is_none_or(|namespace| same_name(unless_default(namespace.as_bytes()), kv.scope.namespace))
        {
            // Of two records of one key, a restore keeps the later.
            found.retain(|(label, _)| *label != kv.scope.label(key));
            found.push((kv.scope.label(key), kv.value.into()));
        }
        Ok(())
    })?;
    if found.len() > 1 {
        return Err(Error::invalid(format!(
            "that key is in several places: {}",
            some_of(found.iter().map(|(label, _)| label), 5)
        ))
        .hint("Choose one with --namespace."));
    }
    match found.pop() {
        Some((_, value)) => Ok((value, Exported { scanned, warnings: Vec::new() })),
        None => {
            scanned
                .require_intact()
                .and(Err(Error::invalid(format!("there is no key {}", Safe(key)))
                    .suggest(LookupHint::ListKeyPrefixes)))
        }
    }
}
