//! Works out which module each path in a crate leads to, and reports the paths that the layers forbid.
//!
//! A path that ends at a re-export counts as an import of the module that re-exports. That is enough: the
//! re-export is checked as an import itself, and permission is transitive.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    layers::Layers,
    scan::{Mention, Module, Scan},
};

/// `sources` has each file's text by its path under `src`. Each problem starts with a path in the crate's folder.
pub fn check(layers: &str, sources: &BTreeMap<String, String>) -> Vec<String> {
    let layers = match Layers::parse(layers) {
        Ok(layers) => layers,
        Err((line, problem)) => return vec![format!("layers.txt:{line}: {problem}")],
    };
    let mut problems = Vec::new();
    let mut scan = Scan::default();
    for (file, text) in sources {
        match text.parse() {
            Ok(tokens) => scan.read(file, &module_of(file), tokens),
            Err(error) => problems.push(format!("src/{file}: {error}")),
        }
    }
    let is_exempt = |module: &Module| {
        module.is_empty() || scan.test_modules.iter().any(|tests| module.starts_with(tests))
    };

    let files: BTreeSet<_> = sources.keys().map(|file| module_of(file).join("/")).collect();
    for layer in &layers.0 {
        for module in layer.modules.iter().filter(|module| !files.contains(*module)) {
            problems.push(format!("layers.txt:{}: there is no module `{module}`", layer.line));
        }
    }
    for file in sources.keys() {
        let module = module_of(file);
        if !is_exempt(&module) && layers.of(&module).is_none() {
            problems.push(format!("src/{file}: it is in no layer; add it to layers.txt"));
        }
    }

    let names = Names::new(&scan);
    for mention in scan.mentions.iter().filter(|it| !is_exempt(&module_of(&it.file))) {
        if let Some((target, _)) = names.resolve(mention)
            && let Some(rule) = broken_rule(&layers, &mention.within, &target)
        {
            let Mention { file, line, segments, .. } = mention;
            problems.push(format!("src/{file}:{line}: `{}`: {rule}", segments.join("::")));
        }
    }
    problems
}

fn broken_rule(layers: &Layers, importer: &Module, target: &Module) -> Option<String> {
    let (importer, own) = layers.of(importer)?;
    let Some((target, imported)) = layers.of(target) else {
        // A file in no layer has been reported already.
        let rule = "nothing may be imported through the crate's root; use the real path";
        return target.is_empty().then(|| rule.into());
    };
    (!own.may_import(imported))
        .then(|| format!("`{importer}` may not import `{target}` (layers.txt:{})", own.line))
}

fn module_of(file: &str) -> Module {
    if matches!(file, "lib.rs" | "main.rs") {
        return Module::new();
    }
    let path = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs")).unwrap_or(file);
    path.split('/').map(String::from).collect()
}

/// The names by which each module can refer to modules.
struct Names<'a> {
    scan: &'a Scan,
    /// For a module and a name in it: the child of that name, or the module that a `use` gave that name.
    modules: BTreeMap<(Module, String), Module>,
}

impl<'a> Names<'a> {
    fn new(scan: &'a Scan) -> Self {
        let mut names = Self { scan, modules: BTreeMap::new() };
        for module in &scan.modules {
            let (name, parent) = module.split_last().expect("a declared module has a name");
            names.modules.insert((parent.into(), name.clone()), module.clone());
        }
        // One `use` can start with a name that another brings in, in any order.
        let mut known = 0;
        while known < names.modules.len() {
            known = names.modules.len();
            for mention in &scan.mentions {
                for (name, module) in names.bound_by(mention) {
                    names.modules.entry((mention.within.clone(), name)).or_insert(module);
                }
            }
        }
        names
    }

    /// The modules that a `use` brings into scope, with their names there.
    fn bound_by(&self, mention: &Mention) -> Vec<(String, Module)> {
        match (&mention.binding, self.resolve(mention)) {
            (Some(name), Some((module, []))) if name == "*" => {
                let inside = self.modules.iter().filter(|((within, _), _)| *within == module);
                inside.map(|((_, name), named)| (name.clone(), named.clone())).collect()
            }
            (Some(name), Some((module, []))) => vec![(name.clone(), module)],
            _ => Vec::new(),
        }
    }

    /// The last module on a path, and the segments after it. A path that starts at no module of this crate has none.
    fn resolve<'m>(&self, mention: &'m Mention) -> Option<(Module, &'m [String])> {
        let is_root = |name: &String| name == "crate" || self.scan.crate_aliases.contains(name);
        let (mut module, mut rest) = match &mention.segments[..] {
            [empty, first, rest @ ..] if empty.is_empty() && is_root(first) => (Vec::new(), rest),
            [first, rest @ ..] if is_root(first) => (Vec::new(), rest),
            [first, rest @ ..] if first == "self" => (mention.within.clone(), rest),
            all @ [first, ..] if first == "super" => (mention.within.clone(), all),
            [first, rest @ ..] => {
                (self.modules.get(&(mention.within.clone(), first.clone()))?.clone(), rest)
            }
            [] => return None,
        };
        while let [segment, after @ ..] = rest {
            if segment == "super" {
                module.pop()?;
            } else {
                module.push(segment.clone());
                if !self.scan.modules.contains(&module) {
                    module.pop();
                    break;
                }
            }
            rest = after;
        }
        Some((module, rest))
    }
}
