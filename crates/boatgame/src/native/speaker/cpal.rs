//! Plays the mixer's samples on Windows and macOS, through cpal. Both systems mix in floats.

use std::sync::atomic::Ordering;

use anyhow::Context;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use super::Heartbeat;
use crate::window::Mixer;

pub fn open(mixer: Mixer, heartbeat: Heartbeat) -> anyhow::Result<cpal::Stream> {
    let device =
        cpal::default_host().default_output_device().context("there is no audio device")?;
    let config = device.default_output_config()?.config();
    let rate = config.sample_rate as f32;
    let channels = usize::from(config.channels).max(1);
    let fill = move |samples: &mut [f32], _: &cpal::OutputCallbackInfo| {
        heartbeat.store(true, Ordering::Relaxed);
        mixer.fill(rate, samples.chunks_mut(channels), |frame, sample| frame.fill(sample));
    };
    let stream = device.build_output_stream(
        config,
        fill,
        |cause| tracing::info!("the sound broke: {cause}"),
        None,
    )?;
    stream.play()?;
    Ok(stream)
}
