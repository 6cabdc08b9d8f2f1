//! What every other folder needs: text, names, versions, errors and findings.

pub(crate) mod collector;
pub(crate) mod error;
pub(crate) mod finding;
pub(crate) mod fix;
pub(crate) mod hint;
pub(crate) mod interrupt;
pub(crate) mod key_prefix;
pub(crate) mod mend;
pub(crate) mod name_list;
pub(crate) mod name_match;
pub(crate) mod name_pattern;
pub(crate) mod name_table;
pub(crate) mod names;
pub(crate) mod release;
pub(crate) mod shell;
pub(crate) mod steps;
pub(crate) mod text;
pub(crate) mod units;
pub(crate) mod user_file;
pub(crate) mod versioned_json;
