//! temp
/// temp
pub fn tune(name: &str, default: f32) -> f32 {
    static VARS: std::sync::LazyLock<Vec<(String, f32)>> = std::sync::LazyLock::new(|| {
        std::env::var("T")
            .unwrap_or_default()
            .split(',')
            .filter_map(|p| p.split_once('='))
            .map(|(k, v)| (k.into(), v.parse().unwrap()))
            .collect()
    });
    VARS.iter()
        .rfind(|(k, _)| k == name)
        .map_or(default, |(_, v)| *v)
}
