//! The words for hints about throwaway servers.

use crate::hint::ServerHint;

pub(super) fn describe(hint: &ServerHint) -> String {
    let words = match hint {
        ServerHint::PredictInstead => {
            "Run this in a Linux container. `snaptool inspect --max-rss` predicts the peak anywhere."
        }
    };
    words.into()
}
