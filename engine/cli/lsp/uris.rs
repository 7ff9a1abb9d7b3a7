//! Paths as the protocol's `file` URIs, by RFC 8089.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A value, so that the paths of each system can be tested on any.
#[derive(Clone, Copy)]
pub enum PathStyle {
    Unix,
    Windows,
}

impl PathStyle {
    pub const NATIVE: PathStyle = if cfg!(windows) { PathStyle::Windows } else { PathStyle::Unix };

    pub fn path_of(self, uri: &Uri) -> String {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let path = decoded(uri.path().as_str());
        let host = uri.authority().map(|it| decoded(it.as_str())).filter(|host| !["", "localhost"].contains(&&**host));
        match (self, host) {
            (PathStyle::Unix, _) => path,
            (PathStyle::Windows, Some(host)) => format!("//{host}{path}").replace('/', r"\"),
            (PathStyle::Windows, None) => path.strip_prefix('/').unwrap_or(&path).replace('/', r"\"),
        }
    }

    /// A URI for an absolute path, and a relative reference for any other.
    pub fn reference_to(self, path: &str) -> String {
        let with_slashes = if let PathStyle::Windows = self { path.replace('\\', "/") } else { path.into() };
        self.uri_of(path).map_or_else(|| utf8_percent_encode(&with_slashes, ESCAPED).to_string(), |uri| uri.to_string())
    }

    /// `None` for a path that isn't absolute, such as that of a bundled file.
    pub fn uri_of(self, path: &str) -> Option<Uri> {
        let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
        let with_slashes = path.replace('\\', "/");
        let rest = match self {
            PathStyle::Unix => format!("///{}", escaped(path.strip_prefix('/')?)),
            PathStyle::Windows if with_slashes.starts_with("//") => escaped(&with_slashes),
            PathStyle::Windows => {
                let (drive, below) = with_slashes.split_once(":/").filter(|(drive, _)| drive.len() == 1)?;
                format!("///{drive}:/{}", escaped(below))
            }
        };
        format!("file:{rest}").parse().ok()
    }
}

#[test]
fn paths_and_uris_give_each_other() {
    for (style, path, uri) in [
        (PathStyle::Unix, r"/my rules/a\b#é.rules", "file:///my%20rules/a%5Cb%23%C3%A9.rules"),
        (PathStyle::Windows, r"C:\my rules\a.rules", "file:///C:/my%20rules/a.rules"),
        (PathStyle::Windows, r"\\host\share\a.rules", "file://host/share/a.rules"),
    ] {
        assert_eq!(style.path_of(&uri.parse().unwrap()), path);
        assert_eq!(style.uri_of(path).unwrap().as_str(), uri);
        assert_eq!(style.uri_of("builtin:opt/x"), None);
    }
    assert_eq!(PathStyle::Windows.path_of(&"file:///c%3A/a.rules".parse().unwrap()), r"c:\a.rules");
}
