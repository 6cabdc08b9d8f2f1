//! Stands in for the connection in a build without the feature `kubernetes`.

use crate::server::client::Answer;

pub(super) enum Connection {}

impl Connection {
    pub fn open(_: Option<&str>) -> Result<Self, String> {
        Err("this snaptool was built without the feature `kubernetes`".into())
    }

    pub fn get(&self, _: &str) -> Result<Answer, String> {
        match *self {}
    }
}
