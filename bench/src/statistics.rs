//! Medians and quartiles.

/// A figure, and the middle half of the samples behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    pub value: f64,
    pub spread: [f64; 2],
}

impl Figure {
    pub fn median(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
            below + (above - below) * place.fract()
        };
        Self {
            value: quantile(0.5),
            spread: [quantile(0.25), quantile(0.75)],
        }
    }

    /// The ratio of the medians. The spread is that of the ratios within each round.
    pub fn ratio(above: &[f64], below: &[f64]) -> Self {
        let rounds: Vec<_> = above.iter().zip(below).map(|(a, b)| a / b).collect();
        Self {
            value: Self::median(above).value / Self::median(below).value,
            ..Self::median(&rounds)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_lie_between_samples() {
        let expected = Figure {
            value: 2.5,
            spread: [1.75, 3.25],
        };
        assert_eq!(Figure::median(&[4.0, 1.0, 3.0, 2.0]), expected);
    }

    #[test]
    fn noise_that_hits_both_sides_of_a_round_leaves_no_spread() {
        let expected = Figure {
            value: 2.0,
            spread: [2.0, 2.0],
        };
        assert_eq!(
            Figure::ratio(&[2.0, 200.0, 4.0], &[1.0, 100.0, 2.0]),
            expected
        );
    }
}
