//! Records what happens in a world: saves as keyframes, and between them the inputs and whatever else Step could not work out.

pub(crate) mod eyewitness;
pub(crate) mod format;
pub(crate) mod playhead;
mod recorder;
