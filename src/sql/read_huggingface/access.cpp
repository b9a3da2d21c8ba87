#include "sql/read_huggingface/access.hpp"

#include <fstream>

#include "duckdb/common/file_system.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/settings.hpp"

#include "base/text.hpp"
#include "sql/common/http_client.hpp"
#include "sql/read_huggingface/worker_runtime.hpp"
#include "store/url.hpp"

namespace lakeferry::sql::read_huggingface {
namespace {

using duckdb::FileSystem;

constexpr const char* kHubSetting = "huggingface_endpoint";
constexpr const char* kViewerSetting = "huggingface_viewer_endpoint";
constexpr std::string_view kPublicHub = "https://huggingface.co";
constexpr std::string_view kPublicViewer = "https://datasets-server.huggingface.co";

std::string Environment(const char* name) {
  return std::string(Trim(FileSystem::GetEnvVariable(name)));
}

bool IsOn(const char* variable) {
  const std::string value = LowerAscii(Environment(variable));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

std::string CheckEndpoint(std::string url, std::string_view source) {
  url.erase(url.find_last_not_of('/') + 1);
  if (!url.empty() && !url.starts_with("http://") && !url.starts_with("https://")) {
    Fail(ErrorKind::kInvalidInput, "{} must start with https:// or http://, but is '{}'", source,
         store::UrlForMessage(url));
  }
  return url;
}

// Any SQL can change a setting, so the access settings have a say in where it points.
std::string EndpointSetting(duckdb::ClientContext& context, const char* name) {
  duckdb::Value value;
  context.TryGetCurrentSetting(name, value);
  std::string url = CheckEndpoint(value.IsNull() ? "" : value.ToString(), name);
  if (!url.empty()) {
    CheckAccess(context, url + "/");
  }
  return url;
}

// Where `hf auth login` saves the token.
std::string LoginPath() {
  if (std::string path = Environment("HF_TOKEN_PATH"); !path.empty()) {
    return path;
  }
  if (const std::string home = Environment("HF_HOME"); !home.empty()) {
    return home + "/token";
  }
  const std::string cache = Environment("XDG_CACHE_HOME");
  return (cache.empty() ? "~/.cache" : cache) + "/huggingface/token";
}

void FindToken(duckdb::ClientContext& context, const std::string& dataset, hub::Access& access) {
  if (const SecretReader secret(context, DatasetUrl(dataset), {"huggingface"}); secret.Found()) {
    access.token = Trim(secret.Text("token"));
    access.token_source = fmt::format("the secret '{}'", secret.Name());
    return;
  }
  // A locked-down database may use only the credentials that it was given.
  if (!duckdb::Settings::Get<duckdb::EnableExternalAccessSetting>(context) || IsOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
    return;
  }
  access.token_source = Environment("HF_TOKEN").empty() ? "HUGGING_FACE_HUB_TOKEN" : "HF_TOKEN";
  access.token = Environment(access.token_source.c_str());
  const std::string path = FileSystem::ExpandPath(LoginPath(), nullptr);
  if (access.token.empty() && !FileSystem::GetFileSystem(context).IsDisabledForPath(path)) {
    std::ifstream(path) >> access.token;
    access.token_source = fmt::format("the saved login '{}'", path);
  }
}

}  // namespace

void RegisterEndpointSettings(duckdb::DatabaseInstance& database) {
  auto& config = duckdb::DBConfig::GetConfig(database);
  config.AddExtensionOption(kHubSetting, "The Hub that read_huggingface asks; if empty, HF_ENDPOINT or the public one",
                            duckdb::LogicalType::VARCHAR, duckdb::Value(""));
  config.AddExtensionOption(kViewerSetting,
                            "The dataset viewer that read_huggingface asks; if empty, only the public Hub has one",
                            duckdb::LogicalType::VARCHAR, duckdb::Value(""));
}

std::string DatasetUrl(const std::string& dataset) {
  return "hf://datasets/" + dataset + "/";
}

std::shared_ptr<const hub::Client> OpenHub(duckdb::ClientContext& context, const std::string& dataset) {
  hub::CheckDatasetName(dataset);
  CheckAccess(context, DatasetUrl(dataset));
  hub::Access access{EndpointSetting(context, kHubSetting), EndpointSetting(context, kViewerSetting)};
  if (access.hub.empty()) {
    access.hub = CheckEndpoint(Environment("HF_ENDPOINT"), "HF_ENDPOINT");
  }
  if (access.hub.empty()) {
    access.hub = kPublicHub;
  }
  // The public viewer must not see the token, or the dataset names, of another Hub.
  if (access.viewer.empty() && access.hub == kPublicHub) {
    access.viewer = kPublicViewer;
  }
  FindToken(context, dataset, access);
  store::HttpClient http =
      OpenHttpClient(context, ReadTransportOptions(context, SecretReader(context, access.hub, {"http"})));
  return std::make_shared<hub::Client>(http.WithRuntime(std::make_shared<WorkerRuntime>(context)), std::move(access),
                                       dataset);
}

}  // namespace lakeferry::sql::read_huggingface
