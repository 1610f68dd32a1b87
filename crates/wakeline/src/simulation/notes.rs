//! What a tick's phases leave behind them, beside changes to actors.

use crate::{ActorId, NetId, Point, Referee, Wire, World, ground::Edit, rules::Rulebook, wire};

/// Larger effects, and any more in one tick, are dropped.
pub(crate) const MAX_EFFECT_BYTES: usize = 256;
const MAX_EFFECTS_PER_TICK: usize = 4096;

pub(crate) type Deferred<I> = Box<dyn FnOnce(&mut Referee<I>) + Send>;

/// A message that is raised by the simulation, and so may be raised again by a replay.
pub(crate) struct Effect {
    pub(crate) cause: NetId,
    pub(crate) near: Option<Point>,
    pub(crate) message_type: usize,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) struct Notes<I> {
    pub(super) deferred: Vec<Deferred<I>>,
    pub(super) dozing: Vec<ActorId>,
    /// The actors whose step read ground beyond its reach, with the component's name.
    pub(super) overreached: Vec<(ActorId, &'static str)>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) edits: Vec<Edit>,
}

impl<I> Notes<I> {
    #[track_caller]
    pub(super) fn raise<M: Wire + 'static>(
        &mut self,
        rules: &Rulebook<I>,
        world: &World,
        cause: ActorId,
        message: &M,
    ) {
        let (message_type, bytes) = (rules.message_type::<M>(), wire::to_bytes(message));
        if let Some(net_id) = world.net_id(cause)
            && bytes.len() <= MAX_EFFECT_BYTES
            && self.effects.len() < MAX_EFFECTS_PER_TICK
        {
            let near = rules.position(world, cause);
            self.effects.push(Effect { cause: net_id, near, message_type, bytes });
        }
    }
}

impl<I> Default for Notes<I> {
    fn default() -> Self {
        Self {
            deferred: Vec::new(),
            dozing: Vec::new(),
            overreached: Vec::new(),
            effects: Vec::new(),
            edits: Vec::new(),
        }
    }
}
