//! Chooses which scopes a client on a slow link watches exactly: the nearest, as far as their events fit the link.
//! It watches the others coarsely.

/// The exact scopes' events may take the first share of the link. Past that they are cut to the second, and they grow
/// only to the third, so that no scope goes to and fro.
const MOST_SHARE: f32 = 0.7;
const CUT_SHARE: f32 = 0.55;
const GROWN_SHARE: f32 = 0.5;
/// A scope that costs fewer bits a frame is quiet, and would cost no less if it were coarse.
const QUIET_BITS: f32 = 4.0;

pub(in crate::server) struct Candidate {
    pub(in crate::server) watch: usize,
    pub(in crate::server) is_coarse: bool,
    /// About how many bits its events take in a frame.
    pub(in crate::server) cost: f32,
    /// Whether the client can step its actors, which it cannot while it lacks their ground.
    pub(in crate::server) is_steppable: bool,
}

/// Gives the watches that should change, each with whether it is to be coarse. `scopes` are nearest first, and
/// `link_bits` is what the link has left for them in a frame.
pub(in crate::server) fn fit(
    scopes: &[Candidate],
    link_bits: f32,
    may_grow: bool,
) -> Vec<(usize, bool)> {
    let exact_bits: f32 =
        scopes.iter().filter(|it| !it.is_coarse && it.is_steppable).map(|it| it.cost).sum();
    let is_over = exact_bits > MOST_SHARE * link_bits;
    let (mut nearer_bits, mut changes) = (0.0, Vec::new());
    // A near scope takes the room of those beyond it, and one that does not fit leaves its room to them.
    for scope in scopes {
        let fits = |share: f32| nearer_bits + scope.cost <= share * link_bits;
        let is_exact = scope.is_steppable
            && match scope.is_coarse {
                true => may_grow && !is_over && fits(GROWN_SHARE),
                false => {
                    scope.cost < QUIET_BITS || fits(if is_over { CUT_SHARE } else { MOST_SHARE })
                }
            };
        if is_exact {
            nearer_bits += scope.cost;
        }
        if is_exact == scope.is_coarse {
            changes.push((scope.watch, !is_exact));
        }
    }
    changes
}
