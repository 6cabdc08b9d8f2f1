//! Picks login tokens by their auth method and their age.

use jiff::Timestamp;

use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        names::same_name,
    },
    evidence::request::Before,
    product::{
        consul::{registrars, state::State, views::token::TokenView},
        request::OldLogins,
    },
};

pub(super) struct LoginPicker<'a> {
    wanted: &'a [OldLogins],
    /// The cutoff of each choice, where it is known.
    cutoffs: Vec<Option<Timestamp>>,
    /// Whether a token has the method of each choice.
    is_used: Vec<bool>,
    /// How many tokens are old enough, and stay because they name a pod.
    pub of_pods: u64,
}

impl<'a> LoginPicker<'a> {
    pub fn new(wanted: &'a [OldLogins], taken: Option<Timestamp>) -> Self {
        let cutoff = |old: &OldLogins| match old.before {
            Before::Time(time) => Some(time),
            age => age.time(taken?).ok()?,
        };
        Self {
            wanted,
            cutoffs: wanted.iter().map(cutoff).collect(),
            is_used: vec![false; wanted.len()],
            of_pods: 0,
        }
    }

    /// A pod may run for months on the token that it started with, so only a list of pods judges those.
    pub fn picks(&mut self, token: &TokenView<'_>) -> bool {
        let mut is_old = false;
        for (place, old) in self.wanted.iter().enumerate() {
            if !token.auth_method.is_empty() && same_name(token.auth_method, old.method.as_bytes()) {
                self.is_used[place] = true;
                is_old |= token.created.zip(self.cutoffs[place]).is_some_and(|(made, cutoff)| made <= cutoff);
            }
        }
        if is_old && registrars::login_pod(token).is_some() {
            self.of_pods += 1;
            return false;
        }
        is_old
    }

    /// Refuses a method that the state does not know, and an age that nothing dates.
    pub fn finish(&self, state: &State) -> Result<()> {
        for (place, OldLogins { method, .. }) in self.wanted.iter().enumerate() {
            let refuse = |why: &str| Error::invalid(format!("{method}: {why}")).about(Setting::Logins);
            if !self.is_used[place] && !state.acls.auth_methods().any(|own| same_name(own, method.as_bytes()))
            {
                return Err(refuse("the snapshot has no such auth method").suggest(Hint::ListAuthMethods));
            }
            if self.cutoffs[place].is_none() {
                return Err(refuse("that age can't be counted back from the snapshot's time")
                    .hint("Give a date, such as 2026-12-25."));
            }
        }
        Ok(())
    }
}
