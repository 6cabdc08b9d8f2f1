//! What a field's name tells of its value, where no descriptor has the field in that place.

use foldhash::HashSet;

use super::{
    secrets::sounds_secret,
    shape::{Field, Shape},
};

/// Only a legacy token's ID is a secret, so the name alone tells nothing.
const AMBIGUOUS: &str = "ID";

/// The names of all fields in one product's descriptors. They serve the requests in the raft log, and the
/// fields that a newer version adds.
#[derive(Default)]
pub(crate) struct Vocabulary {
    known: HashSet<&'static [u8]>,
    secret: HashSet<&'static [u8]>,
    /// Fields that have their shape wherever they occur.
    described: &'static [Field],
}

/// A struct can hold itself, so each is entered once.
type Entered = HashSet<(*const Field, usize)>;

impl Vocabulary {
    pub fn new(shapes: &[Shape], described: &'static [Field]) -> Self {
        let (mut vocabulary, mut entered) = (Self { described, ..Self::default() }, Entered::default());
        for &shape in shapes {
            vocabulary.add(AMBIGUOUS, shape, &mut entered);
        }
        vocabulary.secret.remove(AMBIGUOUS.as_bytes());
        vocabulary
    }

    fn add(&mut self, name: &'static str, shape: Shape, entered: &mut Entered) {
        self.known.insert(name.as_bytes());
        match shape {
            Shape::Secret(_) | Shape::Settings(_) | Shape::Free => {
                self.secret.insert(name.as_bytes());
            }
            Shape::List(inner)
            | Shape::ListWithoutNil(inner)
            | Shape::Map(inner)
            | Shape::KeyedMap(_, inner) => {
                self.add(name, *inner, entered);
            }
            Shape::Struct(fields) if entered.insert((fields.as_ptr(), fields.len())) => {
                for field in fields {
                    self.add(field.name, field.shape, entered);
                }
            }
            _ => {}
        }
    }

    pub fn knows(&self, name: &[u8]) -> bool {
        self.known.contains(name)
    }

    pub fn shape_of(&self, name: &[u8]) -> Shape {
        if let Some(field) = Shape::Struct(self.described).field(name) {
            field.shape
        } else if sounds_secret(name) {
            Shape::Secret(&Shape::Free)
        } else if self.secret.contains(name) {
            Shape::Free
        } else if name.ends_with(b"Meta") {
            Shape::Labels
        } else {
            Shape::Loose
        }
    }
}
