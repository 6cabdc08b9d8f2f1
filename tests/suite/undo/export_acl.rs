//! `export acl`

use serde_json::json;

use super::cluster::{self, ACL_LISTS, APP_SECRET, view_of};
use crate::support::{
    Desk,
    consul::MASTER_TOKEN,
    state::{State, hours_ago, uuid},
};

#[test]
fn the_example_of_the_help_gives_another_cluster_the_same_acls() {
    let (Some(old), Some(new)) = (cluster::start(), cluster::start()) else { return };
    cluster::fill_acls(&old);
    new.desk.put("backup.snap", old.save().archive());

    let help = new.desk.run("export acl --help").exits(0).out;
    let example = help.split("Examples:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    new.shell(&format!("CONSUL_HTTP_TOKEN={MASTER_TOKEN}\n{example}")).exits(0).says(APP_SECRET);
    assert_eq!(view_of(&new, &ACL_LISTS), view_of(&old, &ACL_LISTS));
}

#[test]
fn what_the_api_would_refuse_is_left_out_and_counted() {
    let links = json!([{"ID": uuid(50), "Name": "old-name"}, {"ID": uuid(51), "Name": "gone"}]);
    let state = State::new()
        .token(1, 9, json!({"Policies": links}))
        .token(2, 9, json!({"ExpirationTime": hours_ago(100_000)}))
        .token(3, 9, json!({"Rules": "operator = \"read\"", "Type": "client"}))
        .login("shop/web", 4, 9)
        .add(19, json!({"ID": uuid(50), "Name": "app"}));
    let desk = Desk::new();
    let refused = desk.put("a", state.archive()).run("export acl a").exits(1).says("1 legacy token");
    let ran = desk.run(&refused.offered()).exits(0);
    let token = json!({
        "AccessorID": uuid(1), "SecretID": uuid(1 + (1 << 20)), "Local": true, "Policies": [{"Name": "app"}],
    });
    assert_eq!(
        ran.lines(),
        [json!({"kind": "policy", "body": {"Name": "app"}}), json!({"kind": "token", "body": token})]
    );
    ran.says("1 expired token").says("1 legacy token").says("1 token that only a login").says("1 link to");
}
