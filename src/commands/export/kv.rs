//! Keys and values.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use super::{Exported, left_out, walk};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Hint,
        names::{is_tidied_in_url, same_name, unless_default},
        text::{Safe, Text},
        units::{counted, some_of},
    },
    format::archive::source::Source,
    product::consul::views::row::{Kv, Row},
    schema::secrets::masked_key,
};

/// An item of the list that `consul kv import` reads.
#[derive(Serialize)]
pub(crate) struct KvPair<'a> {
    key: &'a str,
    flags: u64,
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<Safe<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partition: Option<Safe<'a>>,
}

impl<'a> KvPair<'a> {
    fn new(key: &'a str, kv: &Kv<'a>) -> Self {
        let unless_empty = |name: &'a [u8]| if name.is_empty() { None } else { Some(Safe(name)) };
        Self {
            key,
            flags: kv.flags,
            value: BASE64_STANDARD.encode(kv.value),
            namespace: unless_empty(kv.scope.namespace),
            partition: unless_empty(kv.scope.partition),
        }
    }
}

/// Reads the pairs under the prefixes. With no prefixes, it gives `emit` every key.
pub(crate) fn pairs(
    source: &Source,
    prefixes: &[Vec<u8>],
    mut emit: impl FnMut(&KvPair<'_>) -> Result<()> + Send,
) -> Result<Exported> {
    let mut unfit = Vec::new();
    let mut exported = 0;
    let mut locked = 0;
    let scanned = walk(source, |entry| {
        let Row::Kv(kv) = entry.row else { return Ok(()) };
        if !prefixes.is_empty() && !prefixes.iter().any(|prefix| kv.key.starts_with(prefix)) {
            return Ok(());
        }
        let Some(key) = str::from_utf8(kv.key).ok().filter(|key| !is_tidied_in_url(key)) else {
            unfit.push(Text(masked_key(kv.key, kv.session)));
            return Ok(());
        };
        exported += 1;
        locked += u64::from(!kv.session.is_empty());
        emit(&KvPair::new(key, kv))
    })?;
    let mut omissions = Vec::new();
    if !unfit.is_empty() {
        let keys = some_of(unfit, 5);
        let message = format!(
            "The export leaves out the keys that `consul kv import` can't write under their own name: {keys}."
        );
        omissions.push(Finding::note(Code::DataLeftOut, message).fixed_by(Hint::ExportValue));
    }
    if locked > 0 {
        omissions.push(left_out(format!(
            "An import does not bring locks back: {} held here.",
            counted(locked, "lock")
        )));
    }
    if exported == 0 {
        omissions.push(left_out("No key matches."));
    }
    Ok(Exported { scanned, omissions })
}

pub(crate) fn value(source: &Source, key: &[u8], namespace: Option<&str>) -> Result<(Vec<u8>, Exported)> {
    let namespace = namespace.map(|name| unless_default(name.as_bytes()));
    let mut found: Vec<(Text, Vec<u8>)> = Vec::new();
    let scanned = walk(source, |entry| {
        if let Row::Kv(kv) = entry.row
            && kv.key == key
            && namespace.is_none_or(|namespace| same_name(namespace, kv.scope.namespace))
        {
            // Of two records of one key, a restore keeps the later.
            let label = kv.scope.label(key);
            found.retain(|(earlier, _)| *earlier != label);
            found.push((label, kv.value.into()));
        }
        Ok(())
    })?;
    if found.len() > 1 {
        let places = some_of(found.iter().map(|(label, _)| label), 5);
        let error = Error::invalid(format!("that key is in several places: {places}"));
        return Err(error.suggest(Hint::ChooseNamespace));
    }
    let Some((_, value)) = found.pop() else {
        scanned.require_intact()?;
        let error = Error::invalid(format!("there is no key {}", Safe(key)));
        return Err(error.suggest(Hint::ListPrefixesOfKey));
    };
    Ok((value, Exported { scanned, omissions: Vec::new() }))
}
