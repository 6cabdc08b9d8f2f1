//! Least squares on relative error, with no coefficient below zero.

/// How firmly a coefficient holds to its prior: doubling it weighs as much as this error in one run.
/// The runs overrule that wherever they can tell two features apart.
const PRIOR_WEIGHT: f64 = 0.01;
const SWEEPS: usize = 20_000;

/// Each run is its amounts and what was measured. A coefficient whose prior is zero stays zero.
pub(super) fn fit(runs: &[(Vec<f64>, f64)], prior: &[f64]) -> Vec<f64> {
    // In units of the prior and of the measurement, every unknown and every target is near 1.
    let column = |at: usize| {
        runs.iter().map(|(amounts, measured)| amounts[at] * prior[at] / measured).collect::<Vec<f64>>()
    };
    let columns: Vec<Vec<f64>> = (0..prior.len()).map(column).collect();
    let mut scales = vec![1.0; prior.len()];
    let mut residuals: Vec<f64> =
        (0..runs.len()).map(|run| 1.0 - columns.iter().map(|column| column[run]).sum::<f64>()).collect();
    let hold = PRIOR_WEIGHT * PRIOR_WEIGHT;
    for _ in 0..SWEEPS {
        for (scale, column) in scales.iter_mut().zip(&columns) {
            let slope = column.iter().zip(&residuals).map(|(x, residual)| x * residual).sum::<f64>()
                + hold * (1.0 - *scale);
            let step = (slope / (column.iter().map(|x| x * x).sum::<f64>() + hold)).max(-*scale);
            *scale += step;
            for (residual, x) in residuals.iter_mut().zip(column) {
                *residual -= step * x;
            }
        }
    }
    scales.iter().zip(prior).map(|(scale, prior)| scale * prior).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_coefficients_that_made_the_runs() {
        let runs = [[1.0, 0.0, 0.0], [1.0, 100.0, 0.0], [1.0, 300.0, 0.0]]
            .map(|amounts| (amounts.to_vec(), 50.0 + 3.0 * amounts[1]));
        let fitted = fit(&runs, &[80.0, 1.0, 7.0]);
        // No run has the third feature, so it keeps its prior.
        assert!(
            fitted.iter().zip([50.0, 3.0, 7.0]).all(|(found, real)| (found / real - 1.0).abs() < 0.01),
            "{fitted:?}"
        );
    }
}
