//! Makes up a replacement for a secret: as long, the same for the same secret, and different for another.
//!
//! Replacements come from a key that is drawn for one run and never stored, so a guess can't be checked.

use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use crate::base::{
    error::{Error, Result},
    names::{uuid, uuid_text},
};

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/// Below this length, two replacements could be equal by chance, so those that were given are remembered.
const SHORT: usize = 11;
/// After so many draws that were taken, the letters are about used up, and any byte will do.
const LETTER_DRAWS: u32 = 64;

type Short = (u8, [u8; SHORT]);

/// The replacements of short secrets.
#[derive(Default)]
struct Shorts {
    given: HashMap<Short, Short>,
    taken: HashSet<Short>,
}

pub(crate) struct Disguiser {
    key: [u8; 32],
    shorts: Mutex<Shorts>,
}

fn short(bytes: &[u8]) -> Short {
    (bytes.len() as u8, std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

impl Disguiser {
    pub fn new() -> Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)
            .map_err(|error| Error::invalid(format!("the system gives no random bytes: {error}")))?;
        Ok(Self { key, shorts: Mutex::default() })
    }

    fn draw(&self, secret: &[u8], attempt: u32, out: &mut [u8]) {
        let seed = Sha256::new()
            .chain_update(self.key)
            .chain_update(attempt.to_le_bytes())
            .chain_update(Sha256::digest(secret))
            .finalize();
        for (counter, block) in (0u64..).zip(out.chunks_mut(32)) {
            block.copy_from_slice(
                &Sha256::new().chain_update(seed).chain_update(counter.to_le_bytes()).finalize()
                    [..block.len()],
            );
        }
        if attempt < LETTER_DRAWS {
            for byte in out {
                *byte = ALPHABET[usize::from(*byte % 64)];
            }
        }
    }

    /// `out` is as long as `secret`. A UUID becomes a UUID.
    pub fn disguise(&self, secret: &[u8], out: &mut [u8]) {
        if let Some(id) = uuid(secret) {
            let mut bytes = [0; 16];
            self.draw(&id.to_be_bytes(), u32::MAX, &mut bytes);
            return out.copy_from_slice(uuid_text(u128::from_be_bytes(bytes)).as_bytes());
        }
        if secret.len() >= SHORT {
            return self.draw(secret, 0, out);
        }
        let mut shorts = self.shorts.lock().unwrap_or_else(PoisonError::into_inner);
        if !shorts.given.contains_key(&short(secret)) {
            // Only the last of all the values of a length can be left with nothing but itself.
            for attempt in 0.. {
                self.draw(secret, attempt, out);
                if (out != secret || attempt > 1 << 16) && shorts.taken.insert(short(out)) {
                    break;
                }
            }
            shorts.given.insert(short(secret), short(out));
        }
        out.copy_from_slice(&shorts.given[&short(secret)].1[..secret.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even_all_values_of_one_byte_stay_distinct() {
        let disguiser = Disguiser::new().unwrap();
        let disguised = |byte: u8| {
            let mut out = [0];
            disguiser.disguise(&[byte], &mut out);
            out[0]
        };
        let first: Vec<u8> = (0..=255).map(&disguised).collect();
        assert_eq!(first.iter().collect::<HashSet<_>>().len(), 256);
        assert_eq!((0..=255).map(&disguised).collect::<Vec<_>>(), first);
    }
}
