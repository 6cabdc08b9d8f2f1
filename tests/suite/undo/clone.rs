//! A copy for another cluster, by `redact` and `repair --for-new-cluster`.

use serde_json::json;

use crate::support::{
    Desk,
    state::{State, uuid},
};

#[test]
fn redact_keeps_what_it_is_told_to_but_no_token_inside_that() {
    let secret = uuid(1 + (1 << 20));
    let state = State::new()
        .node("a")
        .service("a", "web-1", json!({"Meta": {"version": "2.0.1", "shard-key": "seven", "owner": "alice"}}))
        .token(1, 9, json!({}))
        .add(2, json!({"Key": "config/a", "Value": "plain"}))
        .add(2, json!({"Key": "config/b", "Value": format!("token={secret}")}))
        .add(2, json!({"Key": "private/c", "Value": "hunter2"}));
    let desk = Desk::new();
    desk.put("a", state.archive())
        .run("redact a -o b --keep-prefix config/ --keep-meta version,shard-key")
        .exits(0)
        .says("The values of 2 keys under config/");

    let copy = State::read(desk.path("b"));
    let (keys, new_secret) = (copy.of_type(2), copy.of_type(17)[0]["SecretID"].take());
    assert_ne!(new_secret, secret);
    assert_eq!(keys[0]["Value"], "plain");
    assert_eq!(keys[1]["Value"], format!("token={}", new_secret.as_str().unwrap()));
    assert_ne!(keys[2]["Value"], "hunter2");
    let meta = &copy.of_type(0)[1]["Service"]["Meta"];
    assert_eq!((&meta["version"], &meta["shard-key"]), (&json!("2.0.1"), &json!("seven")));
    assert_ne!(meta["owner"], "alice");
}
