//! Prometheus's text format, with no timestamps, as a textfile and a push must be.

use std::collections::BTreeMap;

use crate::base::text::Text;

pub(super) struct Metrics {
    /// How every name starts.
    prefix: &'static str,
    /// The label that every sample has, so that the results of several runs can lie side by side.
    own_label: String,
    pub text: String,
}

/// [`Text`] has escaped line ends and invalid bytes already, with backslashes.
pub(super) fn label(name: &str, value: impl Into<Text>) -> String {
    format!("{name}=\"{}\"", value.into().to_string().replace('\\', "\\\\").replace('"', "\\\""))
}

impl Metrics {
    pub fn new(prefix: &'static str, own_label: String) -> Self {
        Self { prefix, own_label, text: String::new() }
    }

    /// Nothing if there is no sample. Two names can look alike once they are escaped, and are then summed:
    /// a series that comes twice would spoil the whole file.
    pub fn gauges(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (Vec<String>, f64)>) {
        let mut series = BTreeMap::<String, f64>::new();
        for (mut labels, value) in samples {
            labels.insert(0, self.own_label.clone());
            *series.entry(labels.join(",")).or_default() += value;
        }
        if series.is_empty() {
            return;
        }
        let name = format!("{}_{name}", self.prefix);
        self.text += &format!("# HELP {name} {help}\n# TYPE {name} gauge\n");
        for (labels, value) in series {
            self.text += &format!("{name}{{{labels}}} {value}\n");
        }
    }

    pub fn gauge(&mut self, name: &str, help: &str, value: Option<f64>) {
        self.gauges(name, help, value.map(|value| (Vec::new(), value)));
    }
}
