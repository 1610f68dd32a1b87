//! Plays the mixer through Web Audio, a little ahead of each frame.

use wasm_bindgen::JsValue;
use web_sys::{AudioContext, AudioContextState};

use crate::window::Mixer;

/// Enough to outlast a slow frame.
const LEAD_SECONDS: f64 = 0.12;
const PIECE_SAMPLES: u32 = 2048;

#[derive(Default)]
pub struct Speaker {
    context: Option<AudioContext>,
    queued_until: f64,
}

impl Speaker {
    /// Any failure is silence.
    pub fn play(&mut self, mixer: &Mixer) {
        _ = self.queue(mixer);
    }

    fn queue(&mut self, mixer: &Mixer) -> Result<(), JsValue> {
        // A browser lets a page make sound only in answer to its visitor.
        let activation =
            js_sys::Reflect::get(&super::window().navigator(), &"userActivation".into())?;
        let may_start = js_sys::Reflect::get(&activation, &"isActive".into())?.is_truthy();
        if self.context.is_none() && may_start {
            self.context = Some(AudioContext::new()?);
        }
        let Some(context) = &self.context else { return Ok(()) };
        if context.state() != AudioContextState::Running {
            return if may_start { context.resume().map(drop) } else { Ok(()) };
        }
        let now = context.current_time();
        let rate = context.sample_rate();
        self.queued_until = self.queued_until.max(now);
        while self.queued_until < now + LEAD_SECONDS {
            let mut samples = [0.0; PIECE_SAMPLES as usize];
            mixer.fill(rate, samples.iter_mut(), |slot, sample| *slot = sample);
            let buffer = context.create_buffer(1, PIECE_SAMPLES, rate)?;
            let source = context.create_buffer_source()?;
            buffer.copy_to_channel(&samples, 0)?;
            source.set_buffer(Some(&buffer));
            source.connect_with_audio_node(&context.destination())?;
            source.start_with_when(self.queued_until)?;
            self.queued_until += buffer.duration();
        }
        Ok(())
    }
}
