//! Reads a `layers.txt`, and says which layer a module is in and which layers it may import.

use std::collections::BTreeSet;

pub struct Layer {
    /// Its line in the file, which also identifies it.
    pub line: usize,
    /// Paths under `src`, such as `server/interest`.
    pub modules: Vec<String>,
    /// The lines of the layers that it may import, directly or not, and its own.
    allowed: BTreeSet<usize>,
}

impl Layer {
    pub fn may_import(&self, other: &Self) -> bool {
        self.allowed.contains(&other.line)
    }
}

pub struct Layers(pub Vec<Layer>);

impl Layers {
    /// An error is a line's number and what is wrong with that line.
    pub fn parse(text: &str) -> Result<Self, (usize, String)> {
        let mut layers = Self(Vec::new());
        for (line, text) in (1..).zip(text.lines()) {
            let text = text.split_once('#').map_or(text, |(before, _)| before);
            if text.trim().is_empty() {
                continue;
            }
            let (modules, imports) = text.split_once(':').unwrap_or((text, ""));
            let mut layer = Layer { line, modules: Vec::new(), allowed: BTreeSet::from([line]) };
            for module in modules.split_whitespace() {
                if layers.named(module).is_some() {
                    return Err((line, format!("`{module}` is already on an earlier line")));
                }
                layer.modules.push(module.into());
            }
            for import in imports.split_whitespace() {
                let Some(lower) = layers.named(import) else {
                    return Err((line, format!("`{import}` is not a module of an earlier line")));
                };
                layer.allowed.extend(&lower.allowed);
            }
            layers.0.push(layer);
        }
        Ok(layers)
    }

    /// The longest prefix of `module` that a layer names, and that layer.
    pub fn of(&self, module: &[String]) -> Option<(String, &Layer)> {
        let mut prefixes = (1..=module.len()).rev().map(|len| module[..len].join("/"));
        prefixes.find_map(|prefix| self.named(&prefix).map(|layer| (prefix, layer)))
    }

    fn named(&self, name: &str) -> Option<&Layer> {
        self.0.iter().find(|layer| layer.modules.iter().any(|module| module == name))
    }
}
