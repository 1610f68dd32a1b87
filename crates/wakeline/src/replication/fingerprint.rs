//! Lets two builds find out that their rules differ, and in what, before either misreads the other's bits.

use xxhash_rust::xxh3::xxh3_64;

use crate::wire::Wire;

/// A hash of all that two builds must agree on, and a short one of each part, so that a refusal can say which differs.
#[derive(Wire, Clone, Debug, PartialEq)]
pub(crate) struct Fingerprint {
    whole: [u8; 8],
    #[wire(max_len = 224)]
    parts: Vec<u16>,
}

/// One thing that builds must agree on.
pub(crate) struct Part {
    /// What a refusal calls it.
    pub(crate) name: String,
    pub(crate) content: String,
}

/// This build's fingerprint, with the names of its parts.
pub(crate) struct Build {
    fingerprint: Fingerprint,
    names: Vec<String>,
}

impl Build {
    pub(crate) fn new(parts: Vec<Part>) -> Self {
        let (names, contents): (_, Vec<_>) =
            parts.into_iter().map(|part| (part.name, part.content)).unzip();
        let fingerprint = Fingerprint {
            whole: xxh3_64(contents.join("\n").as_bytes()).to_le_bytes(),
            parts: contents.iter().map(|content| xxh3_64(content.as_bytes()) as u16).collect(),
        };
        Self { fingerprint, names }
    }

    pub(crate) fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    /// The first part in which another build differs from this one, as far as the short hashes tell.
    pub(crate) fn first_difference(&self, other: &Fingerprint) -> Option<&str> {
        if self.fingerprint == *other {
            return None;
        }
        let pairs = self.fingerprint.parts.iter().zip(&other.parts);
        let same = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        Some(self.names.get(same).map_or("the rules", |name| name))
    }
}
