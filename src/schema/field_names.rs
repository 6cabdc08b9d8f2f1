//! The names of all descriptors' fields, for judging a value whose own shape is not known.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::shape::{Field, Shape};
use crate::product::consul::tables::{Body, RecordType, config_kinds::ConfigKind};

/// Only a legacy token's is a secret, so the name alone tells nothing.
const AMBIGUOUS: &str = "ID";

static NAMES: LazyLock<Vocabulary> = LazyLock::new(|| {
    let mut collector = NameGatherer::default();
    for record_type in RecordType::all() {
        if let Body::Msgpack { shape, .. } = record_type.body() {
            collector.add(AMBIGUOUS, shape);
        }
    }
    for kind in ConfigKind::all() {
        collector.add(AMBIGUOUS, kind.shape);
    }
    collector.names.secret.remove(AMBIGUOUS.as_bytes());
    collector.names
});

#[derive(Default)]
struct Vocabulary {
    all: HashSet<&'static [u8]>,
    secret: HashSet<&'static [u8]>,
}

#[derive(Default)]
struct NameGatherer {
    names: Vocabulary,
    /// A struct can hold itself, so each is entered once.
    entered: HashSet<(*const Field, usize)>,
}

impl NameGatherer {
    fn add(&mut self, name: &'static str, shape: Shape) {
        self.names.all.insert(name.as_bytes());
        match shape {
            Shape::Secret(_) | Shape::Settings | Shape::Free => {
                self.names.secret.insert(name.as_bytes());
            }
            Shape::List(inner)
            | Shape::ListWithoutNil(inner)
            | Shape::Map(inner)
            | Shape::KeyedMap(_, inner) => {
                self.add(name, *inner);
            }
            Shape::Struct(fields) if self.entered.insert((fields.as_ptr(), fields.len())) => {
                for field in fields {
                    self.add(field.name, field.shape);
                }
            }
            _ => {}
        }
    }
}

/// It serves the requests in the raft log, and the fields that a newer version adds.
pub(crate) fn is_secret_field(name: &[u8]) -> bool {
    NAMES.secret.contains(name)
}

pub(crate) fn is_known_field(name: &[u8]) -> bool {
    NAMES.all.contains(name)
}
