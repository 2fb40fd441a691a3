#include "connectors/kafka/kafka_source.h"

#include <utility>

#include "base/log.h"
#include "connectors/kafka/metadata.h"
#include "connectors/kafka/watcher.h"

namespace aglet::kafka {
namespace {

// What a table's declaration comes to.
struct Declaration {
  static Result<Declaration> Of(const ScanRequest& request) {
    Declaration declared;
    ARROW_ASSIGN_OR_RAISE(declared.settings, Settings::From(request));
    ARROW_ASSIGN_OR_RAISE(declared.client, ClientSettings::From(request.table.options));
    ARROW_ASSIGN_OR_RAISE(declared.layout, MessageLayout::Make(request, declared.settings));
    const bool retracts = declared.settings.upserts || declared.layout.value->retracts();
    // A producer of changes keeps each key in one partition, and a declared key says that this one does.
    declared.traits = {.bounded = declared.settings.end.has_value(),
                       .retracts = retracts,
                       .keyed = retracts && !request.table.primary_key.empty(),
                       .upserts = declared.settings.upserts};
    return declared;
  }

  Settings settings;
  ClientSettings client;
  MessageLayout layout;
  SourceTraits traits;
};

class KafkaSource final : public SplitSource {
 public:
  KafkaSource(const ScanRequest& request, Declaration declared, std::unique_ptr<Client> client, Survey survey,
              std::unique_ptr<formats::Rejects> rejects)
      : context_("table `" + request.table.name + "`"),
        declared_(std::move(declared)),
        client_(std::move(client)),
        survey_(std::move(survey)),
        rejects_(std::move(rejects)),
        feed_(*client_, declared_.settings, declared_.layout, *rejects_, request.runtime) {}

  SourceTraits traits() const override { return declared_.traits; }

  Result<std::string> Resume(const Positions& stored) override {
    ARROW_ASSIGN_OR_RAISE(Resumed resumed,
                          Annotate(FindPosition(stored, declared_.settings, survey_, client_->servers()), context_));
    stored_ = std::move(resumed.position);
    return std::move(resumed.name);
  }

  Result<std::optional<Stage>> NextStage() override {
    const SourceTraits& traits = declared_.traits;
    if (std::exchange(begun_, true)) {
      if (traits.bounded) return std::nullopt;
      ARROW_ASSIGN_OR_RAISE(Stage live, feed_.Follow());
      return live;
    }
    ARROW_ASSIGN_OR_RAISE(Itinerary itinerary,
                          Annotate(PlanBacklog(*client_, declared_.settings, survey_, stored_), context_));
    const StageKind kind = traits.bounded && !traits.retracts ? StageKind::kLoad : StageKind::kBacklog;
    ARROW_ASSIGN_OR_RAISE(Stage backlog, feed_.Read(kind, std::move(itinerary)));
    if (!traits.bounded) watcher_.emplace(*client_, declared_.settings, survey_, feed_);
    return backlog;
  }

  std::string Position() const override {
    kafka::Position position = stored_.value_or(kafka::Position());
    position.cluster = survey_.cluster;
    position.servers = client_->servers();
    if (!watcher_) return position.ToJson();
    const Offsets offsets = feed_.offsets();
    const Survey known = watcher_->known();
    for (const auto& [partition, offset] : offsets) {
      auto& place = position.topics[partition.topic];
      if (partition.number == 0) place = {known.topics.at(partition.topic).id};
      place.offsets.push_back(offset);
    }
    return position.ToJson();
  }

  void Committed() override {
    if (watcher_) watcher_->Mirror(feed_.offsets());
  }

  SourceProgress Progress() const override { return feed_.progress(); }

  void NumberSplits() override { declared_.layout.numbers_splits = true; }
  std::vector<Split> Splits() const override { return feed_.splits(); }

 private:
  const std::string context_;
  Declaration declared_;
  const std::unique_ptr<Client> client_;
  const Survey survey_;  // at opening
  const std::unique_ptr<formats::Rejects> rejects_;
  std::optional<kafka::Position> stored_;
  bool begun_ = false;
  Feed feed_;
  std::optional<Watcher> watcher_;
};

}  // namespace

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Declaration declared, Declaration::Of(request));
  ARROW_ASSIGN_OR_RAISE(auto rejects, formats::Rejects::Open(request.table));
  ARROW_RETURN_NOT_OK(declared.client.LoadStores(request.table.options));
  ARROW_ASSIGN_OR_RAISE(auto client, Client::Open(std::move(declared.client), request.runtime.memory_bytes));
  const Settings& settings = declared.settings;
  ARROW_ASSIGN_OR_RAISE(Survey survey,
                        client->TakeSurvey(settings.topics, settings.pattern, {std::chrono::seconds(10)}));
  if (survey.topics.empty()) Log(LogLevel::kNotice, "no topic matches '" + settings.pattern + "' yet");
  return std::make_unique<KafkaSource>(request, std::move(declared), std::move(client), std::move(survey),
                                       std::move(rejects));
}

Result<SourceTraits> CheckSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Declaration declared, Declaration::Of(request));
  return declared.traits;
}

std::vector<Column> Metadata(const TableDefinition& table) {
  std::vector<Column> columns = MessageMetadata();
  for (Column& column : formats::FormatMetadata(ValueFormatOf(table))) {
    column.name.insert(0, kValueMetadataPrefix);
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace aglet::kafka
