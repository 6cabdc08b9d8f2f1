//! Finds the points whose times go against the order of their indexes.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{Point, is_after};

/// For each of `count` values, the length of the longest run, gaps allowed, that ends there and never falls.
fn rising_run_lengths<T: Ord>(count: usize, value_at: impl Fn(usize) -> T) -> Vec<u32> {
    // For each length, the place of the lowest value that such a run ends with.
    let mut lowest_ends: Vec<u32> = Vec::new();
    let mut lengths = Vec::with_capacity(count);
    for place in 0..count {
        let value = value_at(place);
        let can_precede = |end: &u32| value_at(*end as usize) <= value;
        // Nearly all values are in order, and need no search.
        let shorter = if lowest_ends.last().is_none_or(can_precede) {
            lowest_ends.len()
        } else {
            lowest_ends.partition_point(can_precede)
        };
        match lowest_ends.get_mut(shorter) {
            Some(end) => *end = place as u32,
            None => lowest_ends.push(place as u32),
        }
        lengths.push(shorter as u32 + 1);
    }
    lengths
}

/// The places of the points that every longest run of rising times goes through, in order.
fn undisputed_places(sorted: &[Point]) -> Vec<u32> {
    let count = sorted.len();
    let ending = rising_run_lengths(count, |place| sorted[place].time);
    let mut starting = rising_run_lengths(count, |place| Reverse(sorted[count - 1 - place].time));
    starting.reverse();
    let longest = ending.iter().copied().max().unwrap_or(0);
    let is_in_a_longest_run = |place: usize| ending[place] + starting[place] - 1 == longest;
    // For each step of a longest run, how many points can take it.
    let mut rivals = vec![0u8; longest as usize + 1];
    for place in (0..count).filter(|&place| is_in_a_longest_run(place)) {
        let step = ending[place] as usize;
        rivals[step] = rivals[step].saturating_add(1);
    }
    let mut undisputed = Vec::new();
    for place in 0..count {
        if is_in_a_longest_run(place) && rivals[ending[place] as usize] == 1 {
            undisputed.push(place as u32);
        }
    }
    undisputed
}

/// For each point, whether it is later than the next undisputed one, or earlier than one that stays.
fn contradicted(sorted: &[Point]) -> Vec<bool> {
    let mut undisputed = undisputed_places(sorted).into_iter().map(|place| place as usize).peekable();
    let mut latest = Timestamp::MIN;
    let mut verdicts = Vec::with_capacity(sorted.len());
    for (place, point) in sorted.iter().enumerate() {
        undisputed.next_if(|&next| next < place);
        let is_too_late = undisputed.peek().is_some_and(|&next| is_after(point.time, sorted[next].time));
        let is_off = is_too_late || is_after(latest, point.time);
        if !is_off {
            latest = latest.max(point.time);
        }
        verdicts.push(is_off);
    }
    verdicts
}

/// Takes out the points that go against the majority, and then any that would make an index look
/// older than a lower one.
pub(crate) fn remove_contradictions(sorted: &mut Vec<Point>) -> Vec<Point> {
    let mut verdicts = contradicted(sorted).into_iter();
    sorted.extract_if(.., |_| verdicts.next() == Some(true)).collect()
}
