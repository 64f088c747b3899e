//! What audio and video cost, by their length.

use super::clip::{self, Clip};
use super::payload::Payload;
use super::{Resolution, image, times};
use crate::json::Json;
use crate::model::{Family, Model};
use crate::size::Size;

/// What is assumed of a length that cannot be read.
struct Assumed {
    /// For a URL or a file id.
    seconds: f64,
    /// For a file without a readable header: a usual rate, and a very low one.
    bytes_per_second: (f64, f64),
}

const AUDIO: Assumed = Assumed { seconds: 300.0, bytes_per_second: (16_000.0, 2_000.0) };
const VIDEO: Assumed = Assumed { seconds: 120.0, bytes_per_second: (125_000.0, 10_000.0) };

/// Seconds: the best estimate, and an upper bound.
struct Length {
    seconds: f64,
    at_most: f64,
    has_sound: bool,
}

impl Length {
    fn of(file: Option<&Payload<'_>>, assumed: &Assumed) -> Self {
        let Some(file) = file else {
            return Self { seconds: assumed.seconds, at_most: assumed.seconds, has_sound: true };
        };
        if let Some(Clip { seconds, has_sound }) = clip::read(file) {
            // Decoders differ over padding, and some formats give only an average bit rate.
            return Self { seconds, at_most: seconds * 1.02 + 0.2, has_sound };
        }
        let (bytes, (usual, low)) = (file.len() as f64, assumed.bytes_per_second);
        Self { seconds: bytes / usual, at_most: bytes / low + 1.0, has_sound: true }
    }

    fn at(&self, per_second: Size) -> Size {
        let total = |seconds: f64, rate: u64| (seconds * rate as f64).ceil() as u64;
        Size::between(total(self.seconds, per_second.tokens), total(self.at_most, per_second.at_most))
    }

    fn sound(&self, model: &Model) -> Size {
        let (per_second, markers) = match model.family {
            Family::OpenAi => (Size::exact(10), Size::between(0, 12)),
            Family::Gemini if model.is_since(3, 0) => (Size::exact(25), Size::default()),
            Family::Gemini if model.is_since(2, 5) => (Size::exact(32), Size::default()),
            Family::Gemini => (Size::between(25, 32), Size::default()),
            // Encoders in the style of Whisper pad a clip to 30 seconds.
            _ => (Size::between(25, 32), Size::between(2, 400)),
        };
        let sound = self.at(per_second) + markers;
        // Gemini 2.5 has been seen to charge for the sound of a video that has none.
        Size::between(if self.has_sound { sound.tokens } else { 0 }, sound.at_most)
    }
}

pub(super) fn audio(file: Option<&Payload<'_>>, model: &Model) -> Size {
    Length { has_sound: true, ..Length::of(file, &AUDIO) }.sound(model)
}

/// The frames, one a second unless another rate is asked for, and the sound.
pub(super) fn video(
    file: Option<&Payload<'_>>,
    model: &Model,
    resolution: Resolution,
    rate: Json<'_>,
) -> Size {
    const HIGHEST_RATE: f64 = 24.0;
    const WIDESCREEN: (f64, f64) = (16.0, 9.0);
    /// The time that is written before each frame.
    const TIMESTAMP: Size = Size::between(0, 8);
    let frame = match (model.family, resolution) {
        (Family::Gemini, Resolution::High | Resolution::Highest) if model.is_since(3, 0) => {
            Size::between(image::grid(WIDESCREEN, 280), 280)
        }
        (Family::Gemini, _) if model.is_since(3, 0) => Size::between(image::grid(WIDESCREEN, 70), 70),
        (Family::Gemini, Resolution::Low) => Size::exact(71),
        (Family::Gemini, _) if model.is_since(2, 5) => Size::exact(263),
        (Family::Gemini, _) => Size::between(258, 263),
        _ => Size::between(300, 1_000),
    };
    let length = Length::of(file, &VIDEO);
    let rate =
        rate.text_or_raw().parse().ok().filter(|&rate: &f64| rate > 0.0).unwrap_or(1.0).min(HIGHEST_RATE);
    let frames = |seconds: f64| (seconds * rate).max(1.0);
    let frames = Size::between(frames(length.seconds).round() as u64, frames(length.at_most).ceil() as u64);
    times(frames, frame + TIMESTAMP) + length.sound(model)
}
