//! Vault's `vault.db` as a snapshot.
//!
//! Its bucket `data` has exactly the entries of a snapshot, and `config` has what goes in `meta.json`.

use std::{
    fs::File,
    io,
    io::{BufWriter, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use super::{entry::encode_entry, rules::blank_seal};
use crate::{
    base::error::{Error, Result},
    format::{
        archive::{
            directory,
            integrity::Claims,
            meta::{Meta, Server},
            source::{Source, SourceNote},
        },
        raftlog::bolt::{Bolt, Bucket},
        wire::{protobuf, protobuf::WireValue},
    },
};

const FILE: &str = "vault.db";

fn read_server(message: &[u8]) -> Server {
    let mut server = Server::default();
    for field in protobuf::fields(message).flatten() {
        match field {
            (1, WireValue::Number(suffrage)) => server.suffrage = suffrage as i64,
            (2, WireValue::Bytes(id)) => server.id = String::from_utf8_lossy(id).into(),
            (3, WireValue::Bytes(address)) => server.address = String::from_utf8_lossy(address).into(),
            _ => {}
        }
    }
    server
}

fn read_meta(bolt: &mut Bolt<'_>, config: &Bucket) -> Meta {
    let mut meta = Meta::sealed(0, 0);
    bolt.walk(config, b"", &mut |pair| {
        for field in protobuf::fields(pair.value).flatten() {
            match (pair.key, field) {
                (b"latest_indexes", (1, WireValue::Number(term))) => meta.term = term,
                (b"latest_indexes", (2, WireValue::Number(index))) => meta.index = index,
                (b"latest_config", (1, WireValue::Number(index))) => meta.configuration_index = index,
                (b"latest_config", (2, WireValue::Bytes(server))) => {
                    meta.configuration.servers.get_or_insert_default().push(read_server(server));
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    });
    meta
}

/// Writes the entries to a file that has no name. Their values are as encrypted as they were.
fn spool_entries(bolt: &mut Bolt<'_>, data: &Bucket) -> io::Result<File> {
    let mut spool = BufWriter::new(tempfile::tempfile()?);
    let mut written = Ok(());
    let mut entry = Vec::new();
    bolt.walk(data, b"", &mut |pair| {
        entry.clear();
        encode_entry(pair.key, pair.value, &mut entry);
        written = spool.write_all(&entry);
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    written?;
    spool.into_inner().map_err(io::IntoInnerError::into_error)
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::damaged(format!("{} can't be read whole: {why}", path.display()))
        .hint("Use the vault.db of another stopped server of the cluster, or a backup.")
}

fn spool_failed(error: io::Error) -> Error {
    Error::io("keep a copy of Vault's entries", &error).hint("Set TMPDIR to a folder with room for vault.db.")
}

fn read(bolt: &mut Bolt<'_>, data: &Bucket, config: &Bucket, path: &Path) -> Result<Source> {
    let mut meta = read_meta(bolt, config);
    let spool = spool_entries(bolt, data).map_err(spool_failed)?;
    if bolt.may_have_changed() {
        return Err(unreadable(path, "a server wrote to it while it was read"));
    }
    if let Some(fault) = bolt.faults.iter().find(|fault| !fault.is_survivable()) {
        return Err(unreadable(path, fault));
    }
    meta.size = spool.metadata().map_err(spool_failed)?.len() as i64;
    let meta = meta.to_bytes().map_err(|error| spool_failed(error.into()))?;
    let claims = Claims { meta: Some(meta), sealed: Some(blank_seal()), ..Claims::default() };
    let mut source = Source::from_file(spool).with_claims(claims);
    let why = match bolt.faults.first() {
        Some(fault) => format!("only {FILE} was read, in which {fault}."),
        None => format!("{FILE} holds all that this server had applied. Another server may have more."),
    };
    source.note(SourceNote::LogNotUsed(why));
    Ok(source)
}

/// Opens Vault's database. Returns `None` unless the path is a `vault.db` by any name, or a folder that holds
/// one.
pub(crate) fn open(named: &Path) -> Result<Option<Source>> {
    let path: PathBuf = if named.is_dir() { named.join(FILE) } else { named.into() };
    if !path.is_file() {
        return Ok(None);
    }
    let file = File::open(&path).map_err(directory::cannot("open", &path))?;
    let mut bolt = Bolt::open(&file);
    let buckets = bolt.as_mut().map(Bolt::buckets).unwrap_or_default();
    let bucket = |name: &str| buckets.iter().find(|bucket| bucket.name == name.as_bytes());
    let (Some(mut bolt), Some(data), Some(config)) = (bolt, bucket("data"), bucket("config")) else {
        if path.ends_with(FILE) {
            return Err(unreadable(&path, "it is not Vault's BoltDB file, or its first pages are damaged"));
        }
        return Ok(None);
    };
    let mut source = read(&mut bolt, data, config, &path)?;
    source.named = named.into();
    source.path = path;
    Ok(Some(source))
}
