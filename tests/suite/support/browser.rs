//! A headless Chromium, driven over WebDriver on loopback.

use std::{
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value as Json, json};

use super::{
    consul::{free_port, wait_for},
    programs::on_path,
    skip,
};

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    url: String,
}

fn chromium_arguments() -> Vec<&'static str> {
    let mut arguments = vec![
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1200,900",
    ];
    // Chromium refuses to start as root with its sandbox on.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        arguments.push("--no-sandbox");
    }
    arguments
}

impl Browser {
    pub fn open(page: &Path) -> Option<Self> {
        let Some(chromedriver) = on_path("chromedriver") else {
            skip("no browser: put chromedriver on PATH");
            return None;
        };
        let port = free_port();
        let driver = Command::new(chromedriver)
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut browser = Self { driver, agent, url: format!("http://127.0.0.1:{port}") };
        wait_for("the driver", || browser.agent.get(format!("{}/status", browser.url)).call().is_ok());
        let wanted = json!({
            "goog:chromeOptions": {"args": chromium_arguments()},
            "goog:loggingPrefs": {"browser": "ALL"},
        });
        let session = browser.post("session", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.url = format!("{}/session/{}", browser.url, session["sessionId"].as_str().unwrap());
        browser.visit(page);
        Some(browser)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Json) -> Json {
        let mut response = self.agent.post(format!("{}/{path}", self.url)).send(body.to_string()).unwrap();
        let mut answer: Json = serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap();
        assert_eq!(response.status(), 200, "{answer}");
        answer["value"].take()
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.post("element", json!({"using": "css selector", "value": selector}));
        format!("element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.post(&format!("{}/value", self.element(selector)), json!({"text": text}));
    }

    /// Presses a key of WebDriver's on whatever has the focus.
    pub fn press(&self, key: &str) {
        let strokes = [json!({"type": "keyDown", "value": key}), json!({"type": "keyUp", "value": key})];
        self.post("actions", json!({"actions": [{"type": "key", "id": "keys", "actions": strokes}]}));
    }

    /// Touches the middle of an element with a finger.
    pub fn tap(&self, selector: &str) {
        let element = format!("document.querySelector({})", json!(selector));
        self.evaluate(&format!("{element}.scrollIntoView({{block: 'center'}})"));
        let strokes = [
            json!({"type": "pointerMove", "origin": self.evaluate(&element), "x": 0, "y": 0}),
            json!({"type": "pointerDown", "button": 0}),
            json!({"type": "pointerUp", "button": 0}),
        ];
        let finger = json!({"pointerType": "touch"});
        let source = json!({"type": "pointer", "id": "finger", "parameters": finger, "actions": strokes});
        self.post("actions", json!({"actions": [source]}));
    }

    /// Sends a command of Chromium's DevTools protocol.
    pub fn devtools(&self, command: &str, parameters: Json) {
        self.post("goog/cdp/execute", json!({"cmd": command, "params": parameters}));
    }

    pub fn become_phone(&self) {
        let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true});
        self.devtools("Emulation.setDeviceMetricsOverride", phone);
    }

    pub fn visit(&self, page: &Path) {
        self.post("url", json!({"url": format!("file://{}", page.display())}));
    }

    /// Whether all of an element is within the window.
    pub fn has_in_view(&self, selector: &str) -> bool {
        let place = format!("document.querySelector({}).getBoundingClientRect()", json!(selector));
        let is_inside = "r.top >= 0 && r.left >= 0 && r.bottom <= innerHeight && r.right <= innerWidth";
        self.evaluate(&format!("(r => {is_inside})({place})")) == true
    }

    pub fn evaluate(&self, expression: &str) -> Json {
        self.post("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of each element that is shown.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = self.evaluate(&format!(
            "[...document.querySelectorAll({})].filter(e => e.offsetParent).map(e => e.textContent)",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.url).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
